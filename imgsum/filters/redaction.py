"""What must not be in a release: local paths, e-mail addresses and blocked URLs."""

import re
from dataclasses import replace

from imgsum.filters.block_list import BlockList
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.pages import Page

# Not "photo@2x.jpg". The look-behind lets a long run of letters be tried only once.
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]+@(?:[\w-]+\.)+(?!(?:jpe?g|png|webp|avif|gif|svg)\b)[^\W\d_]{2,}\b(?!\.\w)",
    re.IGNORECASE,
)
_URL = re.compile(r"https?://\S+", re.IGNORECASE)
# "org/model" is a name on the hub, and a relative path that short tells nothing.
_LOCAL_PATH = re.compile(r"^[/\\~.]|^[A-Za-z]:[/\\]|/.*/")
_NO_EMAIL = "[e-mail]"


def without_emails(text: str) -> str:
    return _EMAIL.sub(_NO_EMAIL, text) if "@" in text else text


def base_name(path: str) -> str:
    return without_emails(re.split(r"[/\\]", path.rstrip("/\\"))[-1])


def without_folder(name: str) -> str:
    """A model's name on the hub stays whole."""
    return base_name(name) if _LOCAL_PATH.search(name) else name


def is_private(setting: str) -> bool:
    return setting.endswith(("contact", "fetch.allow", "_endpoint"))


def redacted_text(text: str, block: BlockList) -> str:
    return without_emails(_URL.sub(lambda url: "" if block.names_url(url[0]) else url[0], text))


def redacted_drop(row: Dropped, block: BlockList) -> Dropped:
    """The row stays, so that found = kept + dropped still holds."""
    is_blocked = row.reason is Drop.BLOCKED
    return replace(
        row,
        url="" if is_blocked or block.names_url(row.url) else row.url,
        page_url=None if row.page_url and block.names_url(row.page_url) else row.page_url,
        detail="" if is_blocked else redacted_text(row.detail, block),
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
        drop_detail=text(page.drop_detail) or "",
        file=base_name(page.file),
        evidence=None,
        text=None,
        step_columns=None,
    )
