"""Formats a `Trace` for `imgsum explain`: each decision about a page or photo, with its values."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from imgsum.filters.listing_signs import LISTING_POINTS, SHOPPING_POINTS, Sign
from imgsum.filters.product_signs import MIN_PRODUCT
from imgsum.filters.urls import url_key
from imgsum.recipe import THRESHOLDS, meaning_of
from imgsum.report.trace import MAX_PAGES, Trace, page_url_of
from imgsum.schemas.drops import PHOTO_KINDS, Drop, Dropped, Kind
from imgsum.schemas.errors import harmless
from imgsum.schemas.languages import name_of
from imgsum.schemas.manifest import Shard
from imgsum.schemas.pages import Page
from imgsum.schemas.shards import NAMINGS, TABLES, Row, added_to, kind_of
from imgsum.transforms.common.advice import Threshold
from imgsum.transforms.scan import page_threshold

_NOT_BUILT = "not decided: this folder holds a scan, and `imgsum build` reads the photos"


def explanation(trace: Trace) -> str:
    blocks = [_page(trace, page) for page in trace.captures]
    blocks += [_outcomes(trace, url) for url in dict.fromkeys(p.url for p in trace.captures)]
    blocks += [_photo(trace, page) for page in {p.url: p for p in trace.showing}.values()]
    blocks += [
        iter([f"Record {row.url}", _line("record", _dropped(trace, row))])
        for row in trace.dropped
        if row.kind is Kind.RECORD
    ]
    blocks += [
        iter([f"{row.kind.capitalize()} {row.url}", _line(row.kind, _dropped(trace, row))])
        for row in trace.unnamed[:MAX_PAGES]
    ]
    if trace.tasks:
        uses = (f"{row['task']}, in {shard.path} as {row['id']}" for shard, row in trace.tasks)
        blocks.append(iter(["Tasks", *(_line("task", use) for use in uses)]))
    if trace.removed:
        blocks.append(iter([f"{trace.removed} was removed by a block list: blocked"]))
    if trace.pages_left_out:
        blocks.append(iter([f"... and {trace.pages_left_out:,} more pages: see pages/"]))
    texts = ("\n".join(map(harmless, block)) for block in blocks)
    return "\n\n".join(filter(None, texts))


def _page(trace: Trace, page: Page) -> Iterator[str]:
    yield f"Page {page.url}"
    offset = "" if page.offset is None else f", offset {page.offset}"
    cut = ", truncated" if page.truncated else ""
    yield _line("record", f"{page.file}{offset}, {page.date or 'no date'}{cut}")
    if page.title is not None:
        yield _line("title", page.title)
    if page.language:
        yield _line("language", f"{page.language} ({name_of(page.language)})")
    yield from _tests(page, trace.manifest.settings)
    if page.summary:
        yield _line("summary", page.summary)
    if page.is_product:
        yield _line("product", f"{page.name}, {len(page.gallery)} views")
    if words := [r for r in page.removed if any(map(str.isalnum, r.text))]:
        yield _line("removed", ", ".join(f'"{r.text}" ({r.why})' for r in words))
    yield _line("page", _verdict(trace, page))


def _tests(page: Page, settings: Mapping[str, Any]) -> Iterator[str]:
    tests: list[tuple[str, bool | None, Drop, Mapping[Sign, float]]] = [
        ("shopping", page.shopping, Drop.NOT_SHOPPING, SHOPPING_POINTS),
        ("english", page.english, Drop.NOT_ENGLISH, {}),
        ("listing", page.multi_product, Drop.NOT_MULTI_PRODUCT, LISTING_POINTS),
    ]
    for name, passed, reason, points in tests:
        if passed is None:
            continue
        values = []
        if name in page.scores:
            values.append(f"{page.scores[name]:.3g} ({THRESHOLDS[reason].stated(settings)})")
        if name == "listing" and "cards" in page.scores:
            least = settings["pages"]["min_cards"]
            values.append(f"{page.scores['cards']:g} product cards (pages.min_cards = {least})")
        yield _line(name, ", ".join(["yes" if passed else "no", *values]))
        if signs := [f"{sign} {value:+g}" for sign, value in points.items() if sign in page.scores]:
            yield _line("", ", ".join(signs))
    if "product" in page.scores and not page.name:
        yield _line("product", f"no, {page.scores['product']:g} points of {MIN_PRODUCT:g}")


def _outcomes(trace: Trace, url: str) -> Iterator[str]:
    """What became of a page's group, its photos and its pairs."""
    captures = [page for page in trace.captures if page.url == url]
    if trace.manifest.command == "scan":
        for page in captures:
            if page.drop_reason is None:
                yield f"Group of {len(page.products)} products, {_NOT_BUILT}"
                yield from (_line("photo", urls[0]) for urls in page.products)
        return
    kept, dropped = _on_page(trace, url)
    rows = []
    for kind in (Kind.GROUP, Kind.PRODUCT):
        if outcomes := list(_rows(trace, kind, kept, dropped)):
            rows += [kind.capitalize(), *outcomes, *_listed(_photos(trace, kind, kept, dropped))]
    yield from rows
    if pairs := list(_listed(_pairs(trace, kept, dropped))):
        yield from [*([""] if rows else []), "Alt-text pairs", *pairs]


def _photo(trace: Trace, page: Page) -> Iterator[str]:
    same = [
        url
        for capture in trace.showing
        for urls in capture.photo_urls
        if capture.url == page.url and trace.names(urls)
        for url in urls
    ]
    keys = set(map(url_key, same))
    yield f"Photo {next(url for url in same if trace.names([url]))}"
    yield _line("on page", page.url)
    yield _line("page", _verdict(trace, page))
    if trace.manifest.command == "scan":
        yield _line("photo", _NOT_BUILT)
        return
    kept, dropped = _on_page(trace, page.url)
    uses = {
        "in group": _photos(trace, Kind.GROUP, kept, dropped),
        "as view": _photos(trace, Kind.PRODUCT, kept, dropped),
        "as pair": _pairs(trace, kept, dropped),
    }
    for use, outcomes in uses.items():
        for url, outcome in outcomes:
            if url_key(url) in keys:
                yield _line(use, outcome)
                if not trace.names([url]):
                    yield _line("", f"under another of the photo's URLs: {url}")
    holding = [(s, r) for s, r in kept if keys.intersection(map(url_key, r.get("image_urls", ())))]
    went_with_row = any(r.reason == Drop.GROUP_DROPPED and url_key(r.url) in keys for r in dropped)
    for kind in (Kind.GROUP, Kind.PRODUCT):
        yield from _rows(trace, kind, holding, dropped if went_with_row else [])


def _on_page(trace: Trace, url: str) -> tuple[list[tuple[Shard, Row]], list[Dropped]]:
    kept = [(shard, row) for shard, row in trace.kept if page_url_of(row) == url]
    dropped = (row for row in trace.dropped if row.page_url == url)
    return kept, sorted(dropped, key=lambda row: (row.reason, row.url, row.detail))


def _rows(
    trace: Trace, kind: Kind, kept: list[tuple[Shard, Row]], dropped: list[Dropped]
) -> Iterator[str]:
    """What became of a page's groups or products."""
    yield from (_line(kind, _kept_row(trace, s, row)) for s, row in kept if kind_of(row) is kind)
    yield from (_line(kind, _dropped(trace, row)) for row in dropped if row.kind is kind)


def _photos(
    trace: Trace, kind: Kind, kept: list[tuple[Shard, Row]], dropped: list[Dropped]
) -> Iterator[tuple[str, str]]:
    for row in (row for _, row in kept if kind_of(row) is kind):
        for place, url in enumerate(row["image_urls"]):
            facts = (row[name][place] for name in ("widths", "heights", "labels"))
            yield url, f"kept: {_facts(*facts)}{_added(trace, row, place)}"
    yield from ((row.url, _dropped(trace, row)) for row in dropped if row.kind is PHOTO_KINDS[kind])


def _pairs(
    trace: Trace, kept: list[tuple[Shard, Row]], dropped: list[Dropped]
) -> Iterator[tuple[str, str]]:
    pairs = sorted((p for p in kept if "alt" in p[1]), key=lambda pair: pair[1]["image_url"])
    for shard, row in pairs:
        facts = _facts(row["width"], row["height"], row["labels"])
        texts = f'"{row["caption"]}" from "{row["alt"]}", grounded by "{row["grounded_word"]}"'
        yield row["image_url"], f"kept in {shard.path}: {texts}; {facts}{_added(trace, row)}"
    yield from ((row.url, _dropped(trace, row)) for row in dropped if row.kind is Kind.PAIR)


def _listed(outcomes: Iterable[tuple[str, str]]) -> Iterator[str]:
    for url, outcome in outcomes:
        yield from (_line("photo", url), _line("", outcome))


def _kept_row(trace: Trace, shard: Shard, row: Row) -> str:
    if (text := row[NAMINGS[kind_of(row)].text]) is None:
        return f"kept in {shard.path} as {row['id']}: no caption, {len(row['image_urls'])} photos"
    return (
        f'kept in {shard.path} as {row["id"]}: "{text}", {len(row["image_urls"])} '
        f'photos; "{row["grounded_word"]}" names {row["grounded_photos"]}{_added(trace, row)}'
    )


def _verdict(trace: Trace, page: Page) -> str:
    if not page.drop_reason:
        return "kept"
    threshold = page_threshold(page.drop_reason, page.scores, trace.manifest.settings["pages"])
    return _dropped_by(trace, page.audit_row(), threshold)


def _dropped(trace: Trace, row: Dropped) -> str:
    return _dropped_by(trace, row, THRESHOLDS.get(row.reason))


def _dropped_by(trace: Trace, row: Dropped, threshold: Threshold | None) -> str:
    values = [row.detail, threshold.stated(trace.manifest.settings) if threshold else ""]
    behind = "; ".join(filter(None, values))
    return f"dropped, {row.reason}: {meaning_of(row.reason, trace.manifest)}" + (
        f" ({behind})" if behind else ""
    )


def _added(trace: Trace, row: Row, place: int | None = None) -> str:
    """The added columns of a row, or of its photo at `place`."""
    shown = {
        column.name: row[column.name]
        for column in added_to(TABLES[kind_of(row)], trace.manifest.added_columns)
        if ("alt" in row or (column.of == "photo") == (place is not None))
    }
    values = ((name, v if place is None or v is None else v[place]) for name, v in shown.items())
    return "".join(f"; {name} = {value!r:.80}" for name, value in values)


def _facts(width: int, height: int, labels: list[str]) -> str:
    return f"{width}x{height}" + (f", shows {', '.join(labels[:3])}" if labels else "")


def _line(label: str, text: str) -> str:
    return f"  {label:9} {text}"
