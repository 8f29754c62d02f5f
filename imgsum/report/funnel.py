"""The few lines that say what became of a crawl, and what to do when nothing is kept."""

from collections import Counter

from imgsum.report.estimate import estimate_lines
from imgsum.schemas.drops import TRANSIENT, Drop, Kind
from imgsum.schemas.errors import harmless
from imgsum.schemas.manifest import Manifest, Tally

_PLURALS = {kind: f"{kind}s" for kind in Kind}
_MAX_DAMAGED_SHOWN = 10

_IMAGE_ADVICE = {
    Drop.NOT_IN_CRAWL: (
        "Most crawls, Common Crawl too, hold no images: add --fetch to download them, "
        "or add the archives that hold them to the inputs."
    ),
    Drop.FETCH_ADDRESS_REFUSED: "If these hosts are your own, admit them with --fetch-allow CIDR.",
    **dict.fromkeys(TRANSIENT, "Check the network, then run again with --retry-failed."),
}


def funnel(manifest: Manifest) -> str:
    lines = [f"{'':8}{'found':>12}{'kept':>12}  dropped"]
    for kind, tally in manifest.counts.items():
        if kind is not Kind.RECORD or tally.dropped:
            lines += _tally_lines(kind, tally)
    lines += _split_lines(manifest)
    damaged = manifest.damaged_inputs
    lines += [
        f"Damaged, and read in part: {harmless(path)}" for path in damaged[:_MAX_DAMAGED_SHOWN]
    ]
    if len(damaged) > _MAX_DAMAGED_SHOWN:
        lines.append(f"... and {len(damaged) - _MAX_DAMAGED_SHOWN:,} more: see manifest.json")
    if advice := advice_for(manifest):
        lines += ["", advice]
    if manifest.estimate:
        lines += ["", *estimate_lines(manifest.estimate)]
    return "\n".join(lines)


def _tally_lines(kind: Kind, tally: Tally) -> list[str]:
    head = f"{_PLURALS[kind]:8}{tally.found:12,}{tally.kept:12,}"
    width = len(f"{max(tally.dropped.values(), default=0):,}")
    drops = [f"  {count:{max(width, 7)},} {reason}" for reason, count in tally.dropped.items()]
    return [head + "".join(drops[:1]), *(" " * len(head) + drop for drop in drops[1:])]


def _split_lines(manifest: Manifest) -> list[str]:
    rows: Counter[tuple[str, str]] = Counter()
    for shard in manifest.shards:
        rows[shard.table, shard.split] += shard.rows
    tables = [table for table in ("groups", "alt_text") if any(t == table for t, _ in rows)]
    splits = ("train", "validation", "test")
    lines = [f"{t + '/':10}" + ", ".join(f"{rows[t, s]:,} {s}" for s in splits) for t in tables]
    return ["", *lines] if lines else []


def advice_for(manifest: Manifest) -> str | None:
    pages = manifest.counts[Kind.PAGE]
    if not pages.found:
        return "Nothing was kept: the inputs hold no HTML page with status 200."
    if not pages.kept:
        return (
            "No page is a usable product listing; "
            f"most often, {manifest.meaning(_commonest(pages))}. "
            "Few pages of a general crawl are listings: add more files, or a crawl of shops."
        )
    if manifest.command == "scan" or manifest.counts[Kind.GROUP].kept:
        return None
    reason = _commonest(manifest.counts[Kind.GROUP])
    images = manifest.counts[Kind.IMAGE].dropped
    failed: dict[Drop, int] = {
        drop: count for drop, count in images.items() if drop is not Drop.GROUP_DROPPED
    }
    if reason in (Drop.TOO_FEW_IMAGES, Drop.FAILING_IMAGE) and failed:
        reason = _commonest(Tally(dropped=failed))
    advice = _IMAGE_ADVICE.get(reason, "`imgsum explain DIR URL` tells why for any page.")
    return f"No group was kept; most often, {manifest.meaning(reason)}. {advice}"


def _commonest(tally: Tally) -> Drop:
    return max(tally.dropped, key=lambda reason: tally.dropped[reason])
