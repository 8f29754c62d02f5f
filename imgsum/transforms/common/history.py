"""A dataset's history of captures and opt-outs. A merge uses it to drop the rows that another
dataset shows to be outdated or opted out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import apache_beam as beam

from imgsum.engine.joins import Join, LookupEach, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.fetch.log import page_key
from imgsum.fetch.site_rules import WHOLE_SITE, SiteRefusals, is_by_rules_file, site_key
from imgsum.filters.captures import age_rank, refusal
from imgsum.filters.hashed_names import hashed, name_of
from imgsum.filters.rule_failures import judged
from imgsum.filters.samples import is_opted_out, without_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import SiteRefusal, UseRule
from imgsum.schemas.history import Sighting
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Capture, Probe, Visit
from imgsum.tasks.load import photo_sightings
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes, PartOutcomes


class NoteOptOuts(Transform):
    """Takes a build's captures, probes and site rules, and gives a `Sighting` for each opt-out."""

    def expand(
        self, inputs: tuple[Rows[Capture], Rows[Probe], Rows[SiteRefusal]]
    ) -> Rows[Sighting]:
        urls = inputs[:2] | "Urls" >> beam.Flatten() | beam.FlatMap(_of_url)
        return (urls, inputs[2] | beam.Map(_of_site)) | beam.Flatten() | Condense()


def _of_url(row: Capture | Probe) -> Iterator[Sighting]:
    """The opt-out that a row records, if any. The fetch log does not keep a site's rules, so a rule
    for the whole site is rebuilt from the failure's detail."""
    url, words = row.key.removeprefix(page_key("")), row.failure.detail if row.failure else ""
    if is_by_rules_file(words) and words.endswith(WHOLE_SITE):
        rule = UseRule("/", words.removesuffix(WHOLE_SITE))
        yield _of_site(SiteRefusal(site_key(url), [rule]))
    elif is_opted_out(row):
        yield from photo_sightings(url)


def _of_site(site: SiteRefusal) -> Sighting:
    return Sighting("site", hashed("site", site.key), rules=replace(site, key=""))


class Condense(Transform):
    """Leaves each page's newest capture, and each opt-out once."""

    def expand(self, sightings: Rows[Sighting]) -> Rows[Sighting]:
        return (keyed(sightings, "ByName", lambda row: f"{row.of} {row.name}"),) | Join(_condensed)


def _condensed(key: str, same: Iterable[Sighting]) -> list[Sighting]:
    if key.startswith("capture"):
        return [max(same, key=lambda row: (age_rank(_visit(row)), row.date or ""))]
    return list({repr(row): row for row in same}.values())


def _visit(capture: Sighting) -> Visit:
    return Visit(capture.name, capture.date, capture.opted_out)


class KeepNewest(Transform):
    """Takes samples, their pages and the history, and drops the samples of a page that was captured
    again later. Unless datasets are being merged, only a later capture that opts out counts."""

    def __init__(self, merges: bool) -> None:
        super().__init__()
        self._merges = merges

    def expand(self, inputs: tuple[Rows[Sample], Rows[Page], Rows[Sighting]]) -> Outcomes:
        (samples, pages, history), merges = inputs, self._merges
        captures = history | beam.Filter(
            lambda row: row.of == "capture" and (merges or row.opted_out)
        )
        by_page = (
            keyed(samples, "Samples", lambda sample: name_of(sample.page_url)),
            keyed(pages, "Pages", lambda page: name_of(page.url)),
            keyed(captures, "Captures", lambda capture: capture.name),
        )
        return by_page | Join(_newest_only) | PartOutcomes()


def _newest_only(
    _: str, samples: Iterable[Sample], pages: Iterable[Page], captures: Iterable[Sighting]
) -> Iterator[Outcome]:
    newest = max(map(_visit, captures), key=age_rank, default=None)

    def judge(sample: Sample) -> Iterable[Outcome]:
        failure = newest and refusal(sample.date or _date_of(sample, pages), newest)
        return sample.drop(failure.reason, failure.detail) if failure else [sample]

    for sample in samples:
        yield from judged(sample, judge)


def _date_of(sample: Sample, pages: Iterable[Page]) -> str | None:
    """The capture date of a format 1 sample, which is stored only in pages/. It is that of the
    newest page in the same dataset that has the sample's photos."""
    own = (
        ({*sample.image_urls} <= {url for urls in page.photo_urls for url in urls}, page.date or "")
        for page in pages
        if page.id.startswith(f"{sample.dataset}/")
    )
    return max(own, default=(False, None))[1]


class HonourOptOuts(Transform):
    """Takes samples, their pages and the history, and drops the pages and photos whose URL or site
    has opted out in any of the datasets. An opt-out on one size of a photo covers all its sizes."""

    def __init__(self, limits: GroupSettings) -> None:
        super().__init__()
        self._limits = limits

    def expand(self, inputs: tuple[Rows[Sample], Rows[Page], Rows[Sighting]]) -> Outcomes:
        (samples, pages, history), limits = inputs, self._limits
        opt_outs = history | beam.Filter(lambda row: row.of != "capture")
        asked = (
            (
                samples | "Urls" >> beam.FlatMap(lambda sample: ([url] for url in _urls(sample))),
                pages | "Sizes" >> beam.FlatMap(lambda page: page.photo_urls),
            )
            | beam.Flatten()
            | "Questions" >> beam.FlatMap(_questions)
        )
        refused = (asked, keyed(opt_outs, "OptOuts", lambda row: row.name)) | Join(_refused)
        return (
            (samples, refused)
            | LookupEach(_urls)
            | ApplyRule(lambda joined: _unless_refused(joined[0], joined[1], limits))
        )


def _urls(sample: Sample) -> list[str]:
    return [sample.page_url, *sample.image_urls]


def _questions(sizes: list[str]) -> Iterator[tuple[str, tuple[str, list[str]]]]:
    for url in sizes:
        yield hashed("site", site_key(url)), (url, sizes)
        yield from ((sighting.name, (url, sizes)) for sighting in photo_sightings(url))


def _refused(
    _: str, asked: Iterable[tuple[str, list[str]]], opt_outs: Iterable[Sighting]
) -> Iterator[tuple[str, str]]:
    """Each URL that has opted out, with the detail for its audit row."""
    known, sites = list(opt_outs), None
    for url, sizes in asked if known else ():
        sites = sites or SiteRefusals(replace(o.rules, key=site_key(url)) for o in known if o.rules)
        if words := sites.of(url) if known[0].rules else "in another dataset":
            yield from ((size, words) for size in sizes)


def _unless_refused(
    sample: Sample, refused: Mapping[str, str], limits: GroupSettings
) -> Iterable[Outcome]:
    if words := refused.get(sample.page_url):
        return sample.drop(Drop.OPTED_OUT, words)
    photos = {photo.sha256: refused[photo.url] for photo in sample.photos if photo.url in refused}
    return without_photos(sample, photos, Drop.OPTED_OUT, limits)
