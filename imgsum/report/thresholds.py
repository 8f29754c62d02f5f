"""The setting behind each drop reason that has a number."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from imgsum.schemas.drops import Drop


class Threshold(NamedTuple):
    setting: str
    wants_more: bool | None = None
    """Whether a larger measurement would have passed. None where no measurement is stored."""
    score: str | None = None
    """For a page, the key of its measurement in `scores`."""

    def value_in(self, settings: Mapping[str, Any]) -> Any:
        section, name = self.setting.split(".")
        return settings[section][name]

    def stated(self, settings: Mapping[str, Any]) -> str:
        return f"{self.setting} = {self.value_in(settings)}"

    def hint(self, settings: Mapping[str, Any]) -> str:
        way = "lower" if ".min_" in self.setting else "raise"
        return f"To keep more, {way} {self.setting} (now {self.value_in(settings)})."


MIN_CARDS = Threshold("pages.min_cards")
MIN_CATEGORY = Threshold("google.min_category")
THRESHOLDS = {
    Drop.NOT_SHOPPING: Threshold("pages.min_shopping", True, "shopping"),
    Drop.NOT_ENGLISH: Threshold("pages.min_english", True, "english"),
    Drop.NOT_MULTI_PRODUCT: Threshold("pages.min_listing", True, "listing"),
    Drop.IMAGE_TOO_SMALL: Threshold("images.min_side", True),
    Drop.IMAGE_TOO_NARROW: Threshold("images.max_aspect", False),
    Drop.IMAGE_TOO_LARGE: Threshold("images.max_pixels", False),
    Drop.TOO_FEW_IMAGES: Threshold("groups.min_images", True),
    Drop.UNSAFE: Threshold("safety.threshold", False),
    Drop.UNGROUNDED: Threshold("grounding.top_labels", True),
    Drop.GROUP_FULL: Threshold("groups.max_images"),
    Drop.FETCH_HOST_CAP: Threshold("fetch.cap"),
    Drop.FETCH_TIMEOUT: Threshold("fetch.deadline"),
    Drop.FETCH_TOO_LARGE: Threshold("fetch.max_bytes"),
    Drop.RECORD_TOO_LARGE: Threshold("input.max_body_bytes"),
    Drop.SITE_CAP: Threshold("sites.max_groups"),
    Drop.CAPTION_TOO_LONG: Threshold("alt_text.max_chars"),
    Drop.CAPTION_REPEATED: Threshold("alt_text.max_repeats"),
}


def page_threshold(
    reason: Drop, scores: Mapping[str, float], limits: Mapping[str, Any]
) -> Threshold | None:
    """The one setting that dropped a page, by the `limits` in [pages]. None where several did."""

    def reaches(score: str) -> bool:
        return score in scores and scores[score] >= limits[f"min_{score}"]

    if reason is Drop.NOT_SHOPPING and reaches("shopping"):
        return MIN_CATEGORY
    if reason is Drop.NOT_MULTI_PRODUCT and not reaches("cards"):
        return MIN_CARDS if reaches("listing") else None
    return THRESHOLDS.get(reason)
