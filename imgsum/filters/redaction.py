"""Removes blocked names from published files, and from an export also all that is private."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from imgsum.filters.block_list import BlockList
from imgsum.filters.hashed_names import name_of, word_name
from imgsum.filters.personal import public_url, without_contacts
from imgsum.schemas.credentials import recorded_name, recorded_url
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.settings import Settings

T = TypeVar("T")
_Keeps = Callable[[list[str]], bool]

WITHHELD = "[withheld]"

URL = re.compile(r"https?://\S+", re.IGNORECASE)
# Matches a local path. "org/model" does not match: it is a hub name, or too short to be private.
_LOCAL_PATH = re.compile(r"^[/\\~.]|^[A-Za-z]:[/\\]|/.*/")
_FOLDERS = re.compile(
    r"""(?<![^\s'"(=\[])
    (?: ~ | \.\.? | (?!https?:)[a-z]\w*: )?  [/\\] (?!\s)    # as in ~/, ../, C:\ or gs:/
    (?: (?: [^'"\n:/\\] | :(?=\w) )* [/\\] )+                # names, which may hold spaces""",
    re.VERBOSE | re.IGNORECASE,
)
_PRIVATE = (
    "contact",
    "fetch.allow",
    "fetch.hosts",
    "_endpoint",
    ".block",
    ".unblock",
    "llm.url",
    "llm.key_variable",
)
_PATHS = ".model", ".tagger", ".vocabulary", ".classifier", ".commoncrawl_url"
_COMMON_CRAWL = re.compile(r"commoncrawl:|CC-MAIN-\d[\d.-]*\.warc\.gz$")
_EXTENSIONS = re.compile(r"(?:\.(?:w?arc|wacz|gz|zst|paths))+$", re.IGNORECASE)
_MOST_LABELS = 5


def base_name(path: str) -> str:
    name = re.split(r"[/\\]", recorded_url(path).rstrip("/\\"))[-1]
    return without_contacts(recorded_name(name))


def without_folder(name: str) -> str:
    """A local path's last part, or a model's hub name unchanged."""
    return base_name(name) if _LOCAL_PATH.search(name) else name


def shown_error(message: str) -> str:
    """An error's message without contacts, and without the folders of local and bucket paths."""
    return without_contacts(_FOLDERS.sub("", message))


@lru_cache(maxsize=64)
def unless_removed(path: str, block: BlockList) -> str:
    """An input's path, or WITHHELD if it names a blocked site, as shop-com-1.warc.gz may."""
    words = re.split(r"([^a-z0-9]+)", path.lower()) if block else []
    for start in range(0, len(words), 2):
        for end in range(start + 1, min(len(words), start + 2 * _MOST_LABELS) + 1, 2):
            spelt = "".join(words[start:end])
            hosts = {spelt, re.sub("[_-]", ".", spelt), re.sub("[_-](?=[^_-]*$)", ".", spelt)}
            is_host = end > start + 1 and any(block.names(f"https://{h}/") for h in hosts)
            if is_host or block.knows(word_name(spelt)):
                return WITHHELD
    return path


def released_name(path: str, block: BlockList) -> str:
    """An input's or dataset's name for an export, or WITHHELD if it may name a site left out."""
    name = base_name(path)
    names_a_host = re.search(r"\.[^\W\d_]", _EXTENSIONS.sub("", name))
    return WITHHELD if (block or names_a_host) and not _COMMON_CRAWL.match(name) else name


def without_removed_sites(settings: dict[str, Any], block: BlockList) -> dict[str, Any]:
    def shown(key: str, value: Any) -> Any:
        if key.endswith("_sites") or key == "domains":
            return [site for site in value if not block.names(f"https://{site}/")]
        if key == "hosts":
            return {host: v for host, v in value.items() if not block.names(f"https://{host}/")}
        if key in ("block", "unblock") and value:
            return unless_removed(value, block)
        return {k: shown(k, v) for k, v in value.items()} if isinstance(value, dict) else value

    return dict(shown("", settings))


def redacted_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings with defaults in place of contacts and private hosts, and without folders."""

    def shown(key: str, value: Any, default: Any) -> Any:
        if key.endswith(_PRIVATE):
            return default
        if isinstance(value, dict):
            return {k: shown(f"{key}.{k}", v, (default or {}).get(k)) for k, v in value.items()}
        return without_folder(value) if value and key.endswith(_PATHS) else value

    return dict(shown("", settings, Settings().model_dump(mode="json")))


def without_removed_urls(text: str, block: BlockList) -> str:
    return URL.sub(lambda url: "" if block.names(url[0]) else url[0], text)


def released_text(text: str, block: BlockList) -> str:
    text = URL.sub(lambda url: public_url(url[0]), without_removed_urls(text, block))
    return without_contacts(text)


def _is_removed(row: Dropped) -> bool:
    return Drop.BLOCKED in (row.reason, row.reason == Drop.GROUP_DROPPED and row.detail)


def drop_less_removed(row: Dropped, block: BlockList) -> Dropped:
    """An audit row without blocked URLs. It is not deleted, so found = kept + dropped holds."""
    if row.page_url and block.names(row.page_url):
        row = replace(row, page_url=None)
    elif not _is_removed(row) and not block.names(row.url):
        url = row.url if URL.match(row.url) else unless_removed(row.url, block)
        detail = without_removed_urls(row.detail, block).replace(row.url, url)
        return replace(row, url=url, detail=detail)
    return replace(row, url="", detail=row.detail if row.reason == Drop.GROUP_DROPPED else "")


def released_drop(row: Dropped) -> Dropped:
    """An audit row for an export. Its URLs become hashes, which `explain` can still look up."""
    if _is_removed(row):
        return replace(row, url="", page_url=None)
    detail = shown_error(URL.sub(lambda url: name_of(url[0]), row.detail))
    page = row.page_url and name_of(row.page_url)
    return replace(row, url=name_of(row.url), page_url=page, detail=detail)


def with_photos(page: Page, keeps_product: _Keeps, keeps_alt: _Keeps, keeps_view: _Keeps) -> Page:
    """The page with only the products, alt texts and views whose photo URLs pass their test."""
    products = [keeps_product(urls) for urls in page.products]
    alts = [keeps_alt(image.urls) for image in page.alt_images]

    def only(values: list[T], kept: list[bool]) -> list[T]:
        return [value for value, is_kept in zip(values, kept, strict=False) if is_kept]

    return replace(
        page,
        products=only(page.products, products),
        product_names=only(page.product_names, products),
        product_prices=only(page.product_prices, products),
        product_captions=page.product_captions and only(page.product_captions, products),
        alt_images=only(page.alt_images, alts),
        alt_captions=page.alt_captions and only(page.alt_captions, alts),
        gallery=list(filter(keeps_view, page.gallery)),
    )


def page_less_removed(page: Page, block: BlockList) -> Page:
    """The page without blocked photos. A blocked page becomes an empty row, so counts still
    agree."""
    if block.names(page.url):
        return Page("", drop_reason=Drop.BLOCKED)

    def is_allowed(urls: list[str]) -> bool:
        return not any(map(block.names, urls))

    page = with_photos(page, is_allowed, is_allowed, is_allowed)
    return replace(page, file=unless_removed(page.file, block))


def released_page(page: Page, block: BlockList) -> Page:
    """A page for an export: without private details, or the text that only served to judge it."""

    def text(value: str | None) -> str | None:
        return value and released_text(value, block)

    def urls(photo: list[str]) -> list[str]:
        return [public_url(url, is_photo=True) for url in photo]

    title = text(page.title)
    return replace(
        page,
        url=public_url(page.url),
        title=title,
        summary=text(page.summary),
        removed=page.removed if title == page.title else [],
        goods=page.goods if title == page.title else [],
        products=list(map(urls, page.products)),
        product_names=list(map(text, page.product_names)),
        alt_images=[AltImage(urls(image.urls), text(image.alt) or "") for image in page.alt_images],
        name=text(page.name),
        gallery=list(map(urls, page.gallery)),
        description=None,
        brand=text(page.brand),
        category=text(page.category),
        product_captions=None,
        alt_captions=None,
        drop_detail="",
        file=released_name(page.file, block),
        evidence=None,
        text=None,
        step_columns=None,
    )
