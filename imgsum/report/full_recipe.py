"""Roughly what `--recipe full` would add to a build that was made by the paper's recipe."""

from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import Manifest, Tally

# The share of the further candidates that became rows in the evaluation data's shops. A heading
# often names no goods either.
_HEADINGS_KEPT = 0.3
_PRODUCTS_KEPT = 0.5
_AFTER_READING = Drop.NO_CAPTION, Drop.TEXT_UNSURE, Drop.CAPTION_UNSURE, Drop.UNGROUNDED


def full_recipe_sentence(manifest: Manifest) -> str | None:
    if manifest.command != "build" or manifest.is_export or manifest.is_full:
        return None
    gains = [f"{n:,} {noun}{'s' * (n > 1)}" for noun, n in _gains(manifest).items() if n]
    if not gains:
        return None
    listed = f"{', '.join(gains[:-1])} and {gains[-1]}" if gains[1:] else gains[0]
    return f"--recipe full would add roughly {listed}."


def _gains(manifest: Manifest) -> dict[str, int]:
    """Each further candidate counts at the rate at which this build kept its own."""
    groups, pairs = manifest.counts[Kind.GROUP], manifest.counts[Kind.PAIR]

    def left(key: str) -> int:
        return manifest.recoverable.get(key, 0)

    new_groups = left("recipe/groups") * _HEADINGS_KEPT * _kept(groups)
    new_pairs = left("recipe/pairs") * _share_held(manifest) * _kept_once_read(pairs)
    converted_groups = left("convert/groups") * _kept(groups, Drop.TOO_FEW_IMAGES)
    converted_pairs = left("convert/pairs") * _kept_once_read(pairs)
    products = left("recipe/products") * _PRODUCTS_KEPT * _share_held(manifest)
    return {
        "group": round(new_groups + converted_groups),
        "pair": round(new_pairs + converted_pairs),
        "product": round(products),
    }


def _kept(tally: Tally, *passed: Drop) -> float:
    """The share that was kept, of those that were not dropped for one of these reasons."""
    judged = tally.found - sum(tally.dropped.get(reason, 0) for reason in passed)
    return tally.kept / judged if judged else 1.0


def _kept_once_read(pairs: Tally) -> float:
    """The share that was kept of the pairs whose photos were usable."""
    read = pairs.kept + sum(pairs.dropped.get(reason, 0) for reason in _AFTER_READING)
    return pairs.kept / read if read else 1.0


def _share_held(manifest: Manifest) -> float:
    """The share of the wanted photos that the crawl holds, or that were fetched."""
    tallies = [manifest.counts[kind] for kind in (Kind.IMAGE, Kind.PAIR)]
    wanted = sum(tally.found for tally in tallies)
    missing = sum(tally.dropped.get(Drop.NOT_IN_CRAWL, 0) for tally in tallies)
    return 1 - missing / wanted if wanted else 1.0
