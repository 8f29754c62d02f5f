"""Many different alt texts can be cleaned to one caption, such as "t-shirt"."""

import heapq
from collections.abc import Iterable, Sequence
from functools import partial

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import Judge
from imgsum.filters.text.splitting import keys_of
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.vision import Vector
from imgsum.storage.packs import read_vector
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.outcomes import JudgeByKey, OnlyFor, Outcomes
from imgsum.transforms.common.step import Step

# Photos with this cosine are one shot, cropped or with other print. Other views lie under 0.95.
_LOOK_ALIKE = 0.96
_TRIED_FOR_A_PLACE = 4


class CapCaptions(Step):
    """Keeps at most `alt_text.max_repeats` pairs of a site with one caption, and no two alike."""

    reads = ("alt_text.max_repeats",)

    def __init__(self, root: str, settings: Settings) -> None:
        super().__init__(settings)
        self.root = root

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.root, build.settings)]

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        compare = partial(best_few, most=self.settings.alt_text.max_repeats, root=self.root)
        return samples | OnlyFor([Kind.PAIR], JudgeByKey(_caption_on_site, compare))


def best_few(pairs: Iterable[Sample], most: int, root: str) -> Judge:
    """Chooses the pairs that the caption fits best. Pairs that all come from one published dataset
    stay, so that an export has all its rows."""
    first = next(iter(pairs))
    if all(pair.id == first.id or pair.is_published_with(first) for pair in pairs):
        return lambda pair: [pair]
    best = heapq.nsmallest(
        most * _TRIED_FOR_A_PLACE, pairs, key=lambda pair: (-(pair.photos[0].fit or 0), pair.id)
    )
    chosen: set[str] = set()
    shown: list[Vector] = []
    for pair in best:
        if len(chosen) == most:
            break
        if span := pair.photos[0].embedding:
            embedding = read_vector(root, span)
            if any(embedding @ other >= _LOOK_ALIKE for other in shown):
                continue
            shown.append(embedding)
        chosen.add(pair.id)

    def judge(pair: Sample) -> Iterable[Outcome]:
        return [pair] if pair.id in chosen else pair.drop(Drop.CAPTION_REPEATED, pair.text or "")

    return judge


def _caption_on_site(pair: Sample) -> str:
    return " ".join([site_of(pair.page_url), *keys_of(pair.text or "")])
