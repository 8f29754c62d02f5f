"""Rules that apply thresholds to a text classifier's scores. The scores are what is cached, so
changing a threshold costs no new requests."""

from dataclasses import replace

from imgsum.filters.proposals import gives_product
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.google import GoogleSettings
from imgsum.schemas.text import TextFacts


def needs_category(page: Page, settings: Settings) -> bool:
    """Only a page that can still give a row is worth paying for. A feed holds only goods."""
    if page.is_from_feed:
        return False
    gives_pairs = bool(settings.alt_text.enabled and page.alt_images)
    return page.drop_reason is None or gives_pairs or gives_product(page, settings)


def can_be_classified(page: Page) -> bool:
    return bool((page.text or "").strip())


def by_category(page: Page, facts: TextFacts, settings: GoogleSettings) -> Page:
    """The page unchanged if it is in an accepted category, and otherwise marked as dropped."""
    if not can_be_classified(page):
        return _refused(page, None, Drop.TEXT_UNCHECKED, "it has no text to classify")
    if facts.error:
        return _refused(page, None, Drop.TEXT_UNCHECKED, facts.error)
    accepted = tuple(f"{name}/".casefold() for name in settings.categories)
    if any(
        score >= settings.min_category and f"{name}/".casefold().startswith(accepted)
        for name, score in facts.categories.items()
    ):
        return page
    best = max(facts.categories.items(), key=lambda item: item[1], default=None)
    detail = f"classified as {best[0]} ({best[1]:.2f})" if best else "in no category"
    return _refused(page, False, Drop.NOT_SHOPPING, detail)


def moderated(facts: TextFacts, settings: GoogleSettings) -> TextFacts:
    score = facts.categories.get("Profanity")
    return facts if score is None or score < settings.profanity else replace(facts, profane=True)


def _refused(page: Page, shopping: bool | None, reason: Drop, detail: str) -> Page:
    page = replace(page, products=[], alt_images=[], gallery=[])
    return replace(page, shopping=shopping, drop_reason=reason, drop_detail=detail)
