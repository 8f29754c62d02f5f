"""report.html: a self-contained page, whose content security policy forbids loading anything."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files as package_files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from imgsum.filters.urls import site_of
from imgsum.report import examples
from imgsum.report.advice import advice_on
from imgsum.report.examples import Thumbnails, within
from imgsum.report.funnel import why_nothing
from imgsum.report.overview import RIGHTS, Overview
from imgsum.report.rejects import Rejects, rejects_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.transforms.survey.findings import Example
from imgsum.transforms.survey.statistics import HISTOGRAMS, table_one

_ADVICE_SHOWN = 3
# The bytes allowed to each part of the page, which keep any report under 10 MB.
_KEPT_ROOM = {Kind.GROUP: 5_300_000, Kind.PAIR: 600_000}
_UNGROUNDED_ROOM = {Kind.GROUP: 1_800_000, Kind.PAIR: 400_000}
_OTHER_REJECTS_ROOM = 1_400_000


def report_page(overview: Overview, thumbnails: Thumbnails | None) -> str:
    environment, manifest, findings = _environment(), overview.manifest, overview.findings
    macros: Any = environment.get_template("examples.html").module
    advice = advice_on(manifest)
    rejects = {kind: list(rejects_of(kind, manifest, findings, advice)) for kind in manifest.counts}
    reasons = sum(map(len, rejects.values()))

    def card(example: Example, kind: Kind, is_near: bool = False) -> Markup:
        pictures = thumbnails(example.photos) if thumbnails else []
        return Markup(macros.card(example, pictures, kind is Kind.GROUP, is_near))

    def kept(kind: Kind, shown: Sequence[Example]) -> list[Markup]:
        return within(_KEPT_ROOM[kind], (card(example, kind) for example in shown))

    def dropped(kind: Kind, some: Rejects) -> list[Markup]:
        shown = [*((e, True) for e in some.near), *((e, False) for e in some.others)]
        if some.reason == Drop.UNGROUNDED:
            return within(_UNGROUNDED_ROOM.get(kind, 0), (card(e, kind, near) for e, near in shown))
        return within(_OTHER_REJECTS_ROOM // reasons, (macros.reject(*one) for one in shown))

    style, script = _asset("report.css"), _asset("report.js")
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
        groups=kept(Kind.GROUP, findings.listed("groups")),
        pairs=kept(Kind.PAIR, findings.listed("alt_text")),
        rejects=rejects,
        dropped={(k, one.reason): dropped(k, one) for k, some in rejects.items() for one in some},
        notice=why_nothing(manifest),
        advice=advice[:_ADVICE_SHOWN],
        rights=RIGHTS,
    )


def _environment() -> Environment:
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
        "site": site_of,
    }
    environment.tests |= {"linkable": examples.is_linkable, "misfit": examples.is_misfit}
    environment.globals |= {"pieces": examples.pieces, "misfit_below": examples.MISFIT_BELOW}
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
