"""Common Crawl's names, and where their files lie."""

import os
import re

from imgsum.schemas.credentials import without_access
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.input import InputSettings

_PREFIX = "commoncrawl:"
_NEWS_MONTH = re.compile(r"CC-NEWS[-/](\d{4})[-/](\d\d?)")


def is_crawl(name: str) -> bool:
    return name.lower().startswith(_PREFIX)


def plain_name(name: str) -> str:
    """A crawl's name in its standard spelling."""
    return _PREFIX + name[len(_PREFIX) :].strip(" /").upper()


def base_of(settings: InputSettings) -> str:
    """What the paths in Common Crawl's lists and index are relative to."""
    base = settings.commoncrawl_url.removeprefix("file://")
    base = without_access(base) if base.lower().startswith("http") and "://" in base else base
    return base.rstrip("/") if "://" in base else os.path.abspath(os.path.expanduser(base))


def with_access(url: str, settings: InputSettings) -> str:
    """A URL below the mirror, with the password and query of `commoncrawl_url` added back."""
    base, (address, mark, query) = base_of(settings), settings.commoncrawl_url.partition("?")
    if not url.startswith(f"{base}/") or "?" in url:
        return url
    return address.rstrip("/") + url.removeprefix(base) + mark + query


def folder_of(name: str, settings: InputSettings) -> str:
    """The folder of a crawl's lists."""
    crawl = plain_name(name).removeprefix(_PREFIX)
    if crawl.startswith("CC-NEWS"):
        if settings.index:
            raise UsageError("CC-NEWS has no URL index: leave --index out")
        if not (month := _NEWS_MONTH.fullmatch(crawl)):
            raise UsageError(f"{name} names no month: write it like commoncrawl:CC-NEWS-2025-09")
        crawl = f"CC-NEWS/{month[1]}/{month[2]:0>2}"
    elif not re.fullmatch(r"CC-[A-Z]+(-\d+)+", crawl):
        raise UsageError(f"{name} names no crawl: write it like commoncrawl:CC-MAIN-2025-38")
    return f"{base_of(settings)}/crawl-data/{crawl}"
