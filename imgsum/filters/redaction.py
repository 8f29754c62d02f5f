"""What must not be in a release: local paths, e-mail addresses and blocked URLs."""

import re
from dataclasses import replace
from typing import Any

from imgsum.filters.block_list import BlockList
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings

# Not "photo@2x.jpg". The look-behind lets a long run of letters be tried only once.
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]+@(?:[\w-]+\.)+(?!(?:jpe?g|png|webp|avif|gif|svg)\b)[^\W\d_]{2,}\b(?!\.\w)",
    re.IGNORECASE,
)
_URL = re.compile(r"https?://\S+", re.IGNORECASE)
# "org/model" is a name on the hub, and a relative path that short tells nothing.
_LOCAL_PATH = re.compile(r"^[/\\~.]|^[A-Za-z]:[/\\]|/.*/")
# The folders of a path inside an error's message, but not those of a URL.
_FOLDERS = re.compile(r"""(?<![^\s'"(=\[])(?:~|\.{1,2}|[A-Za-z]:)?[/\\](?:[^'"\n:/\\]*[/\\])+""")
_PRIVATE = "contact", "fetch.allow", "fetch.hosts", "_endpoint"
_PATHS = ".block", ".model", ".vocabulary", ".classifier", ".commoncrawl_url"
_NO_EMAIL = "[e-mail]"


def without_emails(text: str) -> str:
    return _EMAIL.sub(_NO_EMAIL, text) if "@" in text else text


def base_name(path: str) -> str:
    return without_emails(re.split(r"[/\\]", path.rstrip("/\\"))[-1])


def without_folder(name: str) -> str:
    """A model's name on the hub stays whole."""
    return base_name(name) if _LOCAL_PATH.search(name) else name


def redacted_settings(settings: dict[str, Any], block: BlockList) -> dict[str, Any]:
    """With the defaults in place of contacts and private hosts, and without blocked sites."""

    def shown(key: str, value: Any, default: Any) -> Any:
        if key.endswith(_PRIVATE):
            return default
        if key.endswith(("_sites", "sites.domains")):
            return [site for site in value if not block.names_url(f"https://{site}/")]
        if isinstance(value, dict):
            return {k: shown(f"{key}.{k}", v, (default or {}).get(k)) for k, v in value.items()}
        return without_folder(value) if value and key.endswith(_PATHS) else value

    return dict(shown("", settings, Settings().model_dump(mode="json")))


def _redacted_detail(reason: Drop | None, detail: str, block: BlockList) -> str:
    if reason in (Drop.STEP_FAILED, Drop.RULE_FAILED):
        detail = _FOLDERS.sub("", detail)
    return redacted_text(detail, block)


def redacted_text(text: str, block: BlockList) -> str:
    return without_emails(_URL.sub(lambda url: "" if block.names_url(url[0]) else url[0], text))


def redacted_drop(row: Dropped, block: BlockList) -> Dropped:
    """The row stays, so that found = kept + dropped still holds."""
    is_blocked = row.reason is Drop.BLOCKED
    return replace(
        row,
        url="" if is_blocked or block.names_url(row.url) else row.url,
        page_url=None if row.page_url and block.names_url(row.page_url) else row.page_url,
        detail="" if is_blocked else _redacted_detail(row.reason, row.detail, block),
    )


def redacted_page(page: Page, block: BlockList) -> Page | None:
    """Less the page's own prose too, which served only to judge it."""
    if block.names_url(page.url):
        return None

    def allowed(urls: list[str]) -> bool:
        return not any(map(block.names_url, urls))

    def text(value: str | None) -> str | None:
        return value and redacted_text(value, block)

    kept = [n for n, urls in enumerate(page.products) if allowed(urls)]
    title = text(page.title)
    return replace(
        page,
        title=title,
        summary=text(page.summary),
        removed=page.removed if title == page.title else [],
        products=[page.products[n] for n in kept],
        product_names=[text(page.product_names[n]) for n in kept if page.product_names],
        product_prices=[page.product_prices[n] for n in kept if page.product_prices],
        alt_images=[replace(i, alt=text(i.alt) or "") for i in page.alt_images if allowed(i.urls)],
        product_captions=None,
        alt_captions=None,
        drop_detail=_redacted_detail(page.drop_reason, page.drop_detail, block),
        file=base_name(page.file),
        evidence=None,
        text=None,
        step_columns=None,
    )
