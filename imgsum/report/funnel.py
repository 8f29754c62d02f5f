"""The few lines that say what became of a crawl, and what to do next."""

from collections import Counter

from imgsum.recipe import meaning_of
from imgsum.report.advice import advice_on
from imgsum.report.estimate import estimate_lines
from imgsum.report.full_recipe import full_recipe_sentence
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.errors import harmless
from imgsum.schemas.feeds import is_feed
from imgsum.schemas.manifest import Manifest, Tally
from imgsum.schemas.shards import TABLE_NAMES
from imgsum.schemas.task_names import ABOUT_TASKS, Task

_PLURALS = {kind: f"{kind}s" for kind in Kind}
_MAX_DAMAGED_SHOWN = 10

_IMAGE_HINTS: dict[str, str] = {
    Drop.NOT_IN_CRAWL: "Most crawls, Common Crawl too, hold no images.",
    Drop.FILE_MISSING: "A photo's path starts from the feed's folder.",
    Drop.FETCH_ADDRESS_REFUSED: "If these hosts are your own, admit them with --fetch-allow CIDR.",
}


def funnel(manifest: Manifest) -> str:
    lines = [f"{'':8}{'found':>12}{'kept':>12}  dropped"]
    for kind, tally in manifest.counts.items():
        if kind is not Kind.RECORD or tally.dropped:
            lines += _tally_lines(kind, tally)
    lines += _split_lines(manifest)
    lines += ["", answers] if (answers := llm_answers(manifest)) else []
    damaged = manifest.damaged_inputs
    lines += [
        f"Damaged, and read in part: {harmless(path)}" for path in damaged[:_MAX_DAMAGED_SHOWN]
    ]
    if len(damaged) > _MAX_DAMAGED_SHOWN:
        lines.append(f"... and {len(damaged) - _MAX_DAMAGED_SHOWN:,} more: see manifest.json")
    notes = why_nothing(manifest), *_advice_lines(manifest), full_recipe_sentence(manifest)
    if closing := list(filter(None, notes)):
        lines += ["", *closing]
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
    tables = [table for table in TABLE_NAMES if any(t == table for t, _ in rows)]
    splits = ("train", "validation", "test")
    lines = [f"{t + '/':10}" + ", ".join(f"{rows[t, s]:,} {s}" for s in splits) for t in tables]
    lines += [_task_line(Task(name), count, manifest) for name, count in manifest.tasks.items()]
    shares = manifest.settings.get("split", {})
    wanted = [s for s in splits[1:] if shares.get(s) or shares.get(f"{s}_sites")]
    table, thing = ("tasks", "task") if manifest.tasks else ("groups", "group")
    if table in tables and (empty := [s for s in wanted if not rows[table, s]]):
        wholes, remedy = "sites", f", or name sites in split.{empty[-1]}_sites"
        if manifest.has_feed:
            wholes, remedy = "sites, or whole categories of one shop's feed", ""
        lines.append(
            f"No {thing} is in {' or '.join(empty)}, since splits take whole {wholes}: raise "
            f"split.{empty[-1]}{remedy}."
        )
    return ["", *lines] if lines else []


def _task_line(task: Task, rows: int, manifest: Manifest) -> str:
    about = ABOUT_TASKS[task]
    has_room = manifest.settings["output"]["max_photos"] >= about.min_photos
    needs = about.needs if has_room else f"--max-photos {about.min_photos} or more"
    return f"  {task:18}{rows:12,}" + ("" if rows else f"  (needs {needs})")


def llm_answers(manifest: Manifest) -> str | None:
    if not (counts := Counter(manifest.llm_answers)):
        return None
    return (
        f"The language model gave a valid answer for {counts['valid']:,} of {counts.total():,} "
        f"texts. The tagger cleaned {counts['invalid']:,} in its place, and {counts['failed']:,} "
        "could not be checked."
    )


def _advice_lines(manifest: Manifest) -> list[str]:
    """The best advice, and also --convert-images, which loosens no check and is easy to miss."""
    ranked = enumerate(advice_on(manifest))
    return [a.sentence for n, a in ranked if n == 0 or (a.change.name == "convert" and a.groups)]


def why_nothing(manifest: Manifest) -> str | None:
    if (pages := manifest.counts.get(Kind.PAGE)) is None:
        return None
    if not pages.kept and _is_of_feeds(manifest):
        return _why_no_listing(manifest, pages)
    if not pages.found:
        return "Nothing was kept: the inputs hold no HTML page with status 200."
    if manifest.counts.get(Kind.PRODUCT, Tally()).kept:
        return None
    if not pages.kept:
        return (
            "No page is a usable product listing; "
            f"most often, {meaning_of(_commonest(pages), manifest)}. "
            "Few pages of a general crawl are listings: add more files, or a crawl of shops."
        )
    if manifest.command == "scan" or manifest.counts[Kind.GROUP].kept:
        return None
    reason = _commonest(manifest.counts[Kind.GROUP])
    images = manifest.counts[Kind.IMAGE].dropped
    failed = {drop: count for drop, count in images.items() if drop != Drop.GROUP_DROPPED}
    if reason in (Drop.TOO_FEW_IMAGES, Drop.FAILING_IMAGE) and failed:
        reason = _commonest(Tally(dropped=failed))
    hint = _IMAGE_HINTS.get(reason, "`imgsum explain DIR URL` tells why for any page.")
    return f"No group was kept; most often, {meaning_of(reason, manifest)}. {hint}"


def _why_no_listing(manifest: Manifest, pages: Tally) -> str:
    """For a feed, where each product is a page that is no listing, and that is no fault."""
    if not pages.found:
        reason = _commonest(manifest.counts[Kind.RECORD])
        return f"No row is usable; most often, {meaning_of(reason, manifest)}."
    if not (faults := {r: n for r, n in pages.dropped.items() if r != Drop.NOT_MULTI_PRODUCT}):
        return "No group was made, since no product has a category."
    reason = _commonest(Tally(dropped=faults))
    return f"No category gave a group; most often, {meaning_of(reason, manifest)}."


def _is_of_feeds(manifest: Manifest) -> bool:
    return bool(manifest.inputs) and all(map(is_feed, manifest.inputs))


def _commonest(tally: Tally) -> str:
    return max(tally.dropped, key=lambda reason: tally.dropped[reason])
