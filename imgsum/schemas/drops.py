"""Why something left the dataset. The names are stored in audit/, so none may change."""

from dataclasses import dataclass
from enum import StrEnum

from imgsum.schemas.record import Record


class Kind(StrEnum):
    RECORD = "record"
    PAGE = "page"
    IMAGE = "image"
    """A photo of a group."""
    GROUP = "group"
    PAIR = "pair"
    VIEW = "view"
    """A photo of a product."""
    PRODUCT = "product"


PHOTO_KINDS = {Kind.GROUP: Kind.IMAGE, Kind.PAIR: Kind.PAIR, Kind.PRODUCT: Kind.VIEW}
"""For each kind of row, the kind under which its photos are counted. A pair is its own photo."""


class Drop(StrEnum):
    """The built-in drop reasons. Each one's meaning is declared by a step in transforms/. A new
    step can use any string as a reason, and need not add it here."""

    FILE_DAMAGED = "file_damaged"
    RECORD_UNREADABLE = "record_unreadable"
    RECORD_TOO_LARGE = "record_too_large"
    TOO_EXPENSIVE = "too_expensive"
    RULE_FAILED = "rule_failed"

    NO_NAME = "no_name"
    NO_PHOTO = "no_photo"
    LOCAL_FILE_REFUSED = "local_file_refused"
    FILE_MISSING = "file_missing"

    OTHER_DOMAIN = "other_domain"
    PAGE_TOO_COMPLEX = "page_too_complex"
    PAGE_UNREADABLE = "page_unreadable"
    OPTED_OUT = "opted_out"
    NOT_SHOPPING = "not_shopping"
    NOT_ENGLISH = "not_english"
    OTHER_LANGUAGE = "other_language"
    NOT_MULTI_PRODUCT = "not_multi_product"
    SUPERSEDED = "superseded"

    TEXT_DAMAGED = "text_damaged"
    NO_SUMMARY = "no_summary"
    PROFANE = "profane"
    TEXT_UNSURE = "text_unsure"
    TEXT_UNCHECKED = "text_unchecked"

    NOT_IN_CRAWL = "not_in_crawl"
    NOT_JPEG = "not_jpeg"
    IMAGE_BROKEN = "image_broken"
    IMAGE_TOO_SMALL = "image_too_small"
    IMAGE_TOO_NARROW = "image_too_narrow"
    IMAGE_TOO_LARGE = "image_too_large"
    NOT_A_PHOTO = "not_a_photo"
    IMAGE_REPEATED = "image_repeated"
    GROUP_FULL = "group_full"
    GROUP_DROPPED = "group_dropped"
    IMAGE_UNCHECKED = "image_unchecked"
    FACES_UNCHECKED = "faces_unchecked"
    UNSAFE = "unsafe"

    FETCH_BAD_URL = "fetch_bad_url"
    FETCH_ADDRESS_REFUSED = "fetch_address_refused"
    FETCH_ROBOTS = "fetch_robots"
    FETCH_ROBOTS_UNREACHABLE = "fetch_robots_unreachable"
    FETCH_HOST_CAP = "fetch_host_cap"
    FETCH_DNS = "fetch_dns"
    FETCH_CONNECTION = "fetch_connection"
    FETCH_TLS = "fetch_tls"
    FETCH_TIMEOUT = "fetch_timeout"
    FETCH_TOO_LARGE = "fetch_too_large"
    FETCH_REDIRECTS = "fetch_redirects"
    FETCH_THROTTLED = "fetch_throttled"
    FETCH_SERVER_ERROR = "fetch_server_error"
    FETCH_REFUSED = "fetch_refused"

    TOO_FEW_IMAGES = "too_few_images"
    FAILING_IMAGE = "failing_image"
    UNGROUNDED = "ungrounded"
    DUPLICATE = "duplicate"
    SITE_CAP = "site_cap"
    HELD_OUT_PHOTO = "held_out_photo"
    BLOCKED = "blocked"
    FILTERED = "filtered"
    PHOTO_CHANGED = "photo_changed"
    STEP_FAILED = "step_failed"
    NO_TASK = "no_task"

    CAPTION_FILE_NAME = "caption_file_name"
    CAPTION_BOILERPLATE = "caption_boilerplate"
    CAPTION_TOO_LONG = "caption_too_long"
    CAPTION_REPEATED = "caption_repeated"
    CAPTION_UNSURE = "caption_unsure"
    NO_CAPTION = "no_caption"


RULES_REASONS = frozenset(Drop)

# Fetch failures that may go away by themselves, which --retry-failed tries again.
TRANSIENT = frozenset(
    {
        Drop.FETCH_ROBOTS_UNREACHABLE,
        Drop.FETCH_DNS,
        Drop.FETCH_CONNECTION,
        Drop.FETCH_TIMEOUT,
        Drop.FETCH_THROTTLED,
        Drop.FETCH_SERVER_ERROR,
    }
)


@dataclass(frozen=True, slots=True)
class Dropped(Record):
    """A row of audit/."""

    kind: Kind
    url: str
    reason: str
    detail: str = ""
    page_url: str | None = None
    """For an image or a pair: the page that shows it."""
    value: float | None = None
    """The measurement that failed a threshold, where there is one."""
