"""The tables of the work folder, and what each of their rows counts towards."""

from collections.abc import Iterator

from imgsum.schemas import work
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Dropped
from imgsum.schemas.feeds import FeedListing
from imgsum.schemas.fetch import FetchRequest, HostLoad, SiteRefusal
from imgsum.schemas.history import Sighting
from imgsum.schemas.manifest import Shard, TableFile
from imgsum.schemas.pages import Page
from imgsum.schemas.removals import Match
from imgsum.schemas.samples import Sample
from imgsum.storage.units import Table


def _dropped(row: Dropped) -> Iterator[tuple[str, int]]:
    yield f"dropped/{row.kind}/{row.reason}", 1


def kept(sample: Sample) -> Iterator[tuple[str, int]]:
    yield f"kept/{sample.kind}", 1
    yield f"photos/{sample.kind}", len(sample.image_urls)


def _listings(page: Page) -> Iterator[tuple[str, int]]:
    yield "kept/page", page.drop_reason is None


PARTS = Table("parts", Part)
LISTINGS = Table("listings", FeedListing)
SHOP_PAGES = Table("shops", Page)
FEED_PAGES = Table("fed", Page)
PENDING_PAGES = Table("pending", Page)
"""Shop pages that wait between two jobs, when a paid step splits the page steps in two."""
JUDGED_PAGES = Table("judged", Page, _listings)
"""Shop pages after every page step has run."""
OTHER_PAGES = Table("others", Page)
VISITS = Table("visits", work.Visit)
CAPTURES = Table("captures", work.Capture)
ALIASES = Table("aliases", work.Alias)
SITE_REFUSALS = Table("refusals", SiteRefusal)
LOADED_PAGES = Table("shown", Page)
"""In an export: the pages that may have given a row."""
LOADED_HISTORY = Table("sightings", Sighting)
HISTORY = Table("history", Sighting)
MATCHES = Table("matches", Match)
PROBES = Table("probes", work.Probe)
SAMPLES = Table("samples", Sample, kept)
LOADED_SAMPLES = Table("loaded", Sample)
UNGROUNDED = Table("ungrounded", Sample)
"""Ungrounded samples, which the report shows with their photos."""
FINDINGS = Table("findings", work.Blob)
REQUESTS = Table("requests", FetchRequest)
HOST_LOADS = Table("loads", HostLoad, lambda load: [("to_fetch", load.photos)])
PAID_CALLS = Table("paid", work.PaidCall)
TEXT_ANNOTATIONS = Table("texts", work.TextAnnotation)
PHOTO_ANNOTATIONS = Table("photos", work.PhotoAnnotation)
GROUNDINGS = Table("groundings", work.GroundingAnnotation)
STEP_ANNOTATIONS = Table("steps", work.StepAnnotation)
ROW_ANNOTATIONS = Table("rows", work.RowAnnotation)
DETECTIONS = Table("detections", work.Detection)
SHARDS = Table("shards", Shard)
TABLE_FILES = Table("files", TableFile)
AUDIT = Table("audit", Dropped, _dropped)
