"""Why something left the dataset. The names are stored in audit/, so none may change."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from imgsum.schemas.record import Record


class Kind(StrEnum):
    RECORD = "record"
    PAGE = "page"
    IMAGE = "image"
    GROUP = "group"
    PAIR = "pair"


class Drop(StrEnum):
    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.meaning = meaning
        return member

    @classmethod
    def _missing_(cls, value: object) -> "Drop | None":
        """A reason of a user's step. The manifest holds its meaning."""
        if not isinstance(value, str):
            return None
        reason = str.__new__(cls, value)
        reason._name_, reason._value_, reason.meaning = value.upper(), value, ""
        return _USERS_REASONS.setdefault(value, reason)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Drop, (self.value,)

    @property
    def is_users(self) -> bool:
        return self.value in _USERS_REASONS

    FILE_DAMAGED = "file_damaged", "part of an archive could not be read"
    RECORD_UNREADABLE = "record_unreadable", "the record's headers or body could not be decoded"
    RECORD_TOO_LARGE = "record_too_large", "the body is past the size limit"
    TOO_EXPENSIVE = "too_expensive", "reading it passed the limit on memory or time, or crashed"
    RULE_FAILED = "rule_failed", "one of imgsum's rules raised an error on it"

    OTHER_DOMAIN = "other_domain", "the page is outside the listed domains"
    PAGE_TOO_COMPLEX = "page_too_complex", "the markup is past a size or depth limit"
    PAGE_UNREADABLE = "page_unreadable", "the markup could not be processed"
    OPTED_OUT = "opted_out", "its owner opted out of this use"
    NOT_SHOPPING = "not_shopping", "the page offers no goods"
    NOT_ENGLISH = "not_english", "the page's text is not English"
    NOT_MULTI_PRODUCT = "not_multi_product", "the page is no listing of several products"
    SUPERSEDED = "superseded", "the crawl holds a newer capture of the page"

    TEXT_DAMAGED = "text_damaged", "the text holds a replacement or control character"
    NO_SUMMARY = "no_summary", "nothing is left of the title without names and boilerplate"
    PROFANE = "profane", "the title or caption is profane"
    TEXT_UNCHECKED = "text_unchecked", "the Language back end could not check the text"

    NOT_IN_CRAWL = "not_in_crawl", "the crawl does not hold the image"
    NOT_JPEG = "not_jpeg", "the bytes are not a JPEG"
    IMAGE_BROKEN = "image_broken", "the JPEG does not decode whole"
    IMAGE_TOO_SMALL = "image_too_small", "a side is too short"
    IMAGE_TOO_NARROW = "image_too_narrow", "the aspect ratio is too high"
    IMAGE_TOO_LARGE = "image_too_large", "the image has more pixels than the limit"
    NOT_A_PHOTO = "not_a_photo", "the image is a graphic or a placeholder"
    IMAGE_REPEATED = "image_repeated", "the group already holds this photo"
    GROUP_FULL = "group_full", "the group already holds its most photos"
    GROUP_DROPPED = "group_dropped", "the photo was fine, but its group was dropped"
    IMAGE_UNCHECKED = "image_unchecked", "the Vision back end could not check the photo"
    UNSAFE = "unsafe", "a photo was judged pornographic"

    FETCH_BAD_URL = "fetch_bad_url", "not a valid http or https URL"
    FETCH_ADDRESS_REFUSED = "fetch_address_refused", "the host has no public address"
    FETCH_ROBOTS = "fetch_robots", "robots.txt forbids the URL"
    FETCH_ROBOTS_UNREACHABLE = "fetch_robots_unreachable", "the host's rules could not be read"
    FETCH_HOST_CAP = "fetch_host_cap", "the host's share of URLs was used up"
    FETCH_DNS = "fetch_dns", "the host name did not resolve"
    FETCH_CONNECTION = "fetch_connection", "the connection failed or broke"
    FETCH_TLS = "fetch_tls", "the host's certificate was refused"
    FETCH_TIMEOUT = "fetch_timeout", "the download passed its deadline"
    FETCH_TOO_LARGE = "fetch_too_large", "the download passed its byte cap"
    FETCH_REDIRECTS = "fetch_redirects", "the download passed its redirect cap"
    FETCH_THROTTLED = "fetch_throttled", "the host kept asking for fewer requests"
    FETCH_SERVER_ERROR = "fetch_server_error", "the host answered with a server error"
    FETCH_REFUSED = "fetch_refused", "the host answered that the image is gone or forbidden"

    TOO_FEW_IMAGES = "too_few_images", "too few usable photos remain"
    FAILING_IMAGE = "failing_image", "a photo failed, and strict reading drops its group"
    UNGROUNDED = "ungrounded", "the text does not name what the photos show"
    DUPLICATE = "duplicate", "another row has the same photos"
    SITE_CAP = "site_cap", "the site's share of groups was used up"
    HELD_OUT_PHOTO = "held_out_photo", "a validation or test row holds the photo, or a copy"
    BLOCKED = "blocked", "the block list names it"
    FILTERED = "filtered", "the export's condition does not hold for it"
    PHOTO_CHANGED = "photo_changed", "the download is not the photo that was published"
    STEP_FAILED = "step_failed", "a step of your own raised an error, hung or crashed on it"

    CAPTION_FILE_NAME = "caption_file_name", "the alt text is a file name, URL or code"
    CAPTION_BOILERPLATE = "caption_boilerplate", "the alt text says nothing about the photo"
    CAPTION_TOO_LONG = "caption_too_long", "the alt text is past the length limit"
    CAPTION_REPEATED = "caption_repeated", "too many products or photos share this alt text"
    CAPTION_GARBLED = "caption_garbled", "what is left of the alt text does not read as English"
    NO_CAPTION = "no_caption", "nothing is left of the alt text without names and boilerplate"


_USERS_REASONS: dict[str, Drop] = {}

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
    reason: Drop
    detail: str = ""
    page_url: str | None = None
    """For an image or a pair: the page that shows it."""
    value: float | None = None
    """The measurement that failed a threshold, where there is one."""
