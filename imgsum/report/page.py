"""report.html: one file that needs nothing else and may load nothing else."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib.resources import files as package_files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from imgsum.filters.urls import site_of
from imgsum.report.findings import Exhibit
from imgsum.report.funnel import advice_for as advice
from imgsum.report.overview import RIGHTS, Overview
from imgsum.report.statistics import HISTOGRAMS, table_one
from imgsum.report.thresholds import THRESHOLDS
from imgsum.schemas.drops import Drop, Kind

MAX_CHARS = 200
_MAX_LINK_CHARS = 1000
# Controls, and the marks that would reorder the text around them.
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Rejects(NamedTuple):
    reason: Drop
    total: int
    setting: str | None
    near: list[Exhibit]
    others: list[Exhibit]


def report_page(overview: Overview, thumbnails: dict[str, str]) -> str:
    environment = Environment(
        loader=PackageLoader("imgsum.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "clip": clip, "share": _share, "site": site_of}
    environment.tests["linkable"] = _is_linkable
    environment.globals |= {"pieces": pieces, "thumbnails": thumbnails}
    style, script = _asset("report.css"), _asset("report.js")
    manifest, findings = overview.manifest, overview.findings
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
        rejects={kind: list(_rejects(overview, kind)) for kind in manifest.counts},
        advice=advice(manifest),
        rights=RIGHTS,
    )


def clip(text: str, most: int = MAX_CHARS) -> str:
    return _UNSHOWN.sub(" ", text if len(text) <= most else text[: most - 1] + "…")


def pieces(exhibit: Exhibit) -> Iterator[tuple[str, str | None]]:
    """The title or alt text in runs, each with why it was removed, or None."""
    text, place = clip(exhibit.source), 0
    for removal in sorted(exhibit.removed, key=lambda removal: removal.start):
        start = max(place, removal.start)
        if removed := text[start : removal.end]:
            yield text[place:start], None
            yield removed, removal.why
            place = removal.end
    yield text[place:], None


def _rejects(overview: Overview, kind: Kind) -> Iterator[Rejects]:
    manifest, findings = overview.manifest, overview.findings
    for reason, count in manifest.counts[kind].dropped.items():
        threshold = THRESHOLDS.get(reason)
        near = findings.shelf(f"near/{kind}/{reason}")
        others = [e for e in findings.shelf(f"rejects/{kind}/{reason}") if e not in near]
        setting = threshold.stated(manifest.settings) if threshold else None
        yield Rejects(reason, count, setting, near, others)


def _share(part: int, whole: int) -> str:
    """Never 0% of something or 100% of less than all."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.1 or 99.9 < percent < 100:
        return "<0.1%" if percent < 1 else ">99.9%"
    return f"{percent:.0f}%" if percent % 100 == 0 or 1 <= percent <= 99 else f"{percent:.1f}%"


def _is_linkable(url: str) -> bool:
    return url.startswith(("http://", "https://")) and len(url) <= _MAX_LINK_CHARS


def _asset(name: str) -> str:
    return (package_files("imgsum.report") / "templates" / name).read_text("utf-8")


def _source_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
