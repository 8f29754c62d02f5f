"""When photos, or groups, are the same thing twice."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from imgsum.filters.samples import enough_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Outcome, Photo, Sample, Split
from imgsum.schemas.settings.dataset import GroupSettings


def without_copies(
    sample: Sample, verdicts: Iterable[tuple[str, str, str]], limits: GroupSettings
) -> Iterator[Outcome]:
    """A verdict is a photo's hash, the least hash among its copies, and a held-out row that has
    one of them or "". Of copies within a group the largest stays, in the place of the first."""
    copy_of: dict[str, str] = {}
    held_out: dict[str, str] = {}
    for original, least, row in verdicts:
        if least < copy_of.get(original, original):
            copy_of[original] = least
        if row and sample.split is Split.TRAIN:
            held_out[original] = min(row, held_out.get(original, row))
    kept: dict[str, Photo] = {}
    for photo in sample.photos:
        if row := held_out.get(photo.original, ""):
            yield sample.drop_photo(photo.url, Drop.HELD_OUT_PHOTO, f"in {row}")
            continue
        least = photo.original
        while least in copy_of:
            least = copy_of[least]
        photo = photo if least == photo.identity else replace(photo, copy_of=least)
        if first := kept.get(least):
            photo, smaller = sorted((first, photo), key=lambda p: -p.width * p.height)
            yield sample.drop_photo(smaller.url, Drop.IMAGE_REPEATED, f"as {photo.url}")
        kept[least] = photo
    yield from enough_photos(replace(sample, photos=list(kept.values())), limits)


def one_group_a_listing(groups: Iterable[Sample]) -> Iterator[Outcome]:
    """Of one site's groups with one summary, which are walked twice: a group goes when a larger
    one that stays has most of its photos. Further pages of a listing have other photos."""
    largest_first = sorted(
        (-len(group.photos), group.page_url, group.id, [photo.identity for photo in group.photos])
        for group in groups
    )
    holders: dict[str, list[tuple[str, str]]] = defaultdict(list)
    same_as: dict[str, str] = {}
    for _, url, name, photos in largest_first:
        shared = Counter(holder for photo in photos for holder in holders[photo])
        if shared and 2 * (most := shared.most_common(1)[0])[1] > len(photos):
            same_as[name] = most[0][0]
        else:
            for photo in photos:
                holders[photo].append((url, name))
    for group in groups:
        if group.id in same_as:
            yield from group.drop(Drop.DUPLICATE, f"of {same_as[group.id]}")
        else:
            yield group
