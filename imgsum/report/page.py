"""report.html: a self-contained page, whose content security policy forbids loading anything."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files as package_files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from imgsum.filters.urls import site_of
from imgsum.recipe import meaning_of
from imgsum.report import examples
from imgsum.report.advice import advice_on
from imgsum.report.examples import Thumbnails, within
from imgsum.report.full_recipe import full_recipe_sentence
from imgsum.report.funnel import why_nothing
from imgsum.report.overview import RIGHTS, Overview
from imgsum.report.rejects import Rejects, rejects_of
from imgsum.report.thresholds import Control, controls_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import Tally
from imgsum.schemas.shards import TABLES
from imgsum.transforms.survey.findings import Example
from imgsum.transforms.survey.statistics import HISTOGRAMS, SOURCES, source_of, table_one

_ADVICE_SHOWN = 3
_READERS = 8
_SCRIPTS = ("search.js", "viewer.js", "thresholds.js", "copy.js")
# The bytes allowed to each part of the page, which keep any report under 10 MB. A room is divided
# among the kinds of rows that need it, by their weights.
_KEPT_ROOM = 3_600_000
_UNGROUNDED_ROOM = 2_000_000
_SCORES_ROOM = 2_200_000
_OTHER_REJECTS_ROOM = 1_400_000
_RANKING_ROOM = 60_000
_WEIGHTS = {Kind.GROUP: 7, Kind.PAIR: 1, Kind.PRODUCT: 3}


def report_page(overview: Overview, thumbnails: Thumbnails | None) -> str:
    manifest, findings = overview.manifest, overview.findings
    environment = _environment(overview)
    parts = _Parts(overview, environment, thumbnails)
    advice = advice_on(manifest)
    rejects = {kind: list(rejects_of(kind, manifest, findings, advice)) for kind in manifest.counts}
    style, script = _asset("report.css"), "\n".join(map(_asset, _SCRIPTS))
    return environment.get_template("report.html").render(
        overview=overview,
        manifest=manifest,
        findings=findings,
        policy=(
            "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
            f"style-src {_source_hash(style)}; script-src {_source_hash(script)}"
        ),
        style=Markup(style),
        script=Markup(script),
        table=table_one(findings.sums),
        histograms=HISTOGRAMS,
        parts=parts,
        rejects=rejects,
        notice=why_nothing(manifest),
        advice=advice[:_ADVICE_SHOWN],
        full_recipe=full_recipe_sentence(manifest),
        rights=RIGHTS,
    )


class _Parts:
    """Renders the page's lists, each as far as its room allows."""

    def __init__(
        self, overview: Overview, environment: Environment, thumbnails: Thumbnails | None
    ) -> None:
        self._findings, self._counts = overview.findings, overview.manifest.counts
        self._macros: Any = environment.get_template("examples.html").module
        self._thumbnails = thumbnails or (lambda photos, is_small: [])
        self.kinds = [k for k in _WEIGHTS if k in self._counts and self._counts[k].kept]
        self.controls = list(controls_of(overview))

    def kept(self, kind: Kind) -> list[Markup]:
        room, listed = _part_of(_KEPT_ROOM, kind, self.kinds), self._findings.listed(TABLES[kind])
        return _pictured(room, lambda example: self._card(example, kind), listed)

    def sources(self, kind: Kind) -> list[tuple[str, int]]:
        """How many rows have a text from each source, the commonest first."""
        prefix, sums = f"{SOURCES}{kind}/", self._findings.sums.items()
        counts = ((key.removeprefix(prefix), n) for key, n in sums if key.startswith(prefix))
        return sorted(counts, key=lambda item: (-item[1], item[0]))

    def dropped(self, kind: Kind, some: Rejects) -> list[Markup]:
        shown = [*((e, True) for e in some.near), *((e, False) for e in some.others)]
        if some.reason == Drop.UNGROUNDED and kind in _WEIGHTS:
            kinds = [k for k in _WEIGHTS if some.reason in self._counts.get(k, Tally()).dropped]
            room = _part_of(_UNGROUNDED_ROOM, kind, kinds)
            return _pictured(room, lambda one: self._card(one[0], kind, is_near=one[1]), shown)
        reasons = sum(len(tally.dropped) for tally in self._counts.values())
        return within(_OTHER_REJECTS_ROOM // reasons, (self._macros.reject(*one) for one in shown))

    def scored(self, control: Control) -> list[Markup]:
        def tile(placed: tuple[Any, Example]) -> Markup:
            start, example = placed
            pictures = self._thumbnails(example.photos, True)
            return Markup(self._macros.tile(example, pictures, start, control.score))

        room = _SCORES_ROOM * _need(control) // sum(map(_need, self.controls))
        return _pictured(room, tile, control.examples)

    def ranked(self, kind: Kind, what: str) -> list[Markup]:
        """The largest "sites", or the "texts" that are repeated most."""
        counts = self._findings.commonest.get(f"{kind}/{what}", [])
        rows = (
            self._macros.ranked(value, count, counts[0][1], self._counts[kind].kept, what)
            for value, count in counts
            if count > 1 or what == "sites"
        )
        return within(_RANKING_ROOM, rows)

    def _card(self, example: Example, kind: Kind, is_near: bool = False) -> Markup:
        pictures = self._thumbnails(example.photos, False)
        return Markup(self._macros.card(example, pictures, kind, is_near))


def _pictured(room: int, render: Callable[[Any], Markup], items: Iterable[Any]) -> list[Markup]:
    """Renders in threads, since each photo is scaled, and in a bucket is also a request."""
    with ThreadPoolExecutor(_READERS) as pool:
        taken = within(room, pool.map(render, items))
        pool.shutdown(cancel_futures=True)
    return taken


def _part_of(room: int, kind: Kind, kinds: Sequence[Kind]) -> int:
    return room * _WEIGHTS[kind] // sum(_WEIGHTS[other] for other in kinds)


def _need(control: Control) -> int:
    """A score's weight: its examples' photos, and a few more so that a small one has room too."""
    return 20 + sum(len(example.photos) for _, example in control.examples)


def _environment(overview: Overview) -> Environment:
    environment = Environment(
        loader=PackageLoader("imgsum.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "n": "{:,}".format,
        "clip": examples.clip,
        "added_columns": examples.added_columns,
        "share": _share,
        "source_of": source_of,
        "source_name": examples.source_name,
        "floored": examples.floored,
        "site": site_of,
        "meaning": lambda reason: meaning_of(reason, overview.manifest),
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    environment.tests |= {"linkable": examples.is_linkable}
    environment.globals |= {
        "pieces": examples.pieces,
        "marks": examples.marks,
        "misfit_below": examples.MISFIT_BELOW,
        "shop_names": overview.findings.shop_names,
    }
    return environment


def _share(part: int, whole: int) -> str:
    """Formats a percentage, never rounding a small share to 0% or a large one to 100%."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "<0.1%" if percent < 1 else ">99.9%"
    return f"{percent:.0f}%" if percent % 100 == 0 or 1 <= percent <= 99 else f"{percent:.1f}%"


def _asset(name: str) -> str:
    return (package_files("imgsum.report") / "templates" / name).read_text("utf-8")


def _source_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
