"""The changes to a build's settings whose gain its audit can count."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from imgsum.schemas.drops import TRANSIENT, Drop, Dropped
from imgsum.schemas.settings import Settings

Scores = Mapping[str, float]
_DEFAULTS = Settings()
_UNCHECKED = (Drop.IMAGE_UNCHECKED, Drop.TEXT_UNCHECKED)


def _never(*_: Any) -> bool:
    return False


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    title: str
    cost: str
    reasons: tuple[Drop, ...]
    """It is tried only on what was dropped for these."""
    flag: str | None = None
    setting: tuple[str, Any] | None = None
    """A key and its new value, or None to remove the key."""
    keeps_photo: Callable[[Dropped], bool] = _never
    """Of a group's photo, or of a pair."""
    keeps_group: Callable[[Dropped, int], bool] = _never
    """Given how many usable photos the group had."""
    keeps_page: Callable[[Scores], bool] = _never
    most_photos: int | None = None
    """The most that it can add to one group."""

    @property
    def toml(self) -> str | None:
        if self.setting is None or self.setting[1] is None:
            return None
        section, _, key = self.setting[0].rpartition(".")
        line = f"{key} = {json.dumps(self.setting[1])}"
        return f"[{section}]\n{line}" if section else line

    @property
    def instruction(self) -> str:
        if self.flag or not self.setting:
            return f"add {self.flag}"
        key, value = self.setting
        if value is None:
            return f"remove {key} from the settings"
        section, _, name = key.rpartition(".")
        place = f"under [{section}] in" if section else "at the top of"
        return f"put {name} = {json.dumps(value)} {place} a --config file"


def changes_to(settings: Settings) -> list[Change]:
    """Safety and owners' opt-outs are never among them."""
    kinds = (_flags, _photo_limits, _group_limits, _page_limits)
    return [change for kind in kinds for change in kind(settings)]


def _flags(settings: Settings) -> Iterator[Change]:
    if not settings.fetch.enabled:
        yield Change(
            "fetch",
            "Download the photos that the crawl lacks",
            "Requests them from the shops' hosts. Some will be gone or refused.",
            (Drop.NOT_IN_CRAWL,),
            flag="--fetch",
            keeps_photo=lambda row: True,
        )
    if not settings.images.convert:
        yield Change(
            "convert",
            "Also take PNG, WebP and AVIF photos",
            "They are stored as JPEG. The paper's recipe takes JPEG files only.",
            (Drop.NOT_JPEG,),
            flag="--convert-images",
            keeps_photo=lambda row: bool(row.value),
        )
    yield Change(
        "retry",
        "Try again what failed for a transient reason",
        "Check the network first. Only the failed requests are repeated.",
        (*sorted(TRANSIENT), *_UNCHECKED),
        flag="--retry-failed",
        keeps_photo=lambda row: True,
        keeps_page=lambda scores: scores.get("cards", 0) >= settings.groups.min_images,
    )


def _photo_limits(settings: Settings) -> Iterator[Change]:
    """Each goes back to its default, or from there one modest step further."""
    now, default = settings.images, _DEFAULTS.images
    if side := next((n for n in (default.min_side, 64) if n < now.min_side), None):
        yield Change(
            "images.min_side",
            "Take smaller photos",
            f"Sides must now be over {now.min_side} px. Small images are more often icons.",
            (Drop.IMAGE_TOO_SMALL,),
            setting=("images.min_side", side),
            keeps_photo=lambda row: (row.value or 0) > side,
        )
    if aspect := next((n for n in (default.max_aspect, 4.0) if n > now.max_aspect), None):
        yield Change(
            "images.max_aspect",
            "Take narrower photos",
            f"The limit is now {now.max_aspect:g} to 1. Narrow images are more often banners.",
            (Drop.IMAGE_TOO_NARROW,),
            setting=("images.max_aspect", aspect),
            keeps_photo=lambda row: (row.value or math.inf) <= aspect,
        )
    if now.max_pixels < default.max_pixels:
        yield Change(
            "images.max_pixels",
            "Take larger photos",
            f"The limit is now {now.max_pixels:,} pixels. Larger photos take more memory.",
            (Drop.IMAGE_TOO_LARGE,),
            setting=("images.max_pixels", default.max_pixels),
            keeps_photo=lambda row: (row.value or math.inf) <= default.max_pixels,
        )
    if settings.alt_text.max_chars < (chars := _DEFAULTS.alt_text.max_chars):
        yield Change(
            "alt_text.max_chars",
            "Take longer alt texts",
            f"The limit is now {settings.alt_text.max_chars} characters.",
            (Drop.CAPTION_TOO_LONG,),
            setting=("alt_text.max_chars", chars),
            keeps_photo=lambda row: len(row.detail) <= chars,
        )


def _group_limits(settings: Settings) -> Iterator[Change]:
    now, default = settings.groups, _DEFAULTS.groups
    if least := next((n for n in (default.min_images, 3) if n < now.min_images), None):
        yield Change(
            "groups.min_images",
            "Keep smaller groups",
            f"A group now needs {now.min_images} photos. The paper's have at least 5.",
            (Drop.TOO_FEW_IMAGES,),
            setting=("groups.min_images", least),
            keeps_group=lambda row, photos: photos >= least,
        )
    if now.max_images < default.max_images:
        yield Change(
            "groups.max_images",
            "Keep more photos of each group",
            f"A group now keeps its first {now.max_images}.",
            (Drop.GROUP_FULL,),
            setting=("groups.max_images", default.max_images),
            keeps_photo=lambda row: True,
            most_photos=default.max_images - now.max_images,
        )
    if settings.sites.max_groups:
        yield Change(
            "sites.max_groups",
            "Keep all the groups of each site",
            f"A site now gives at most {settings.sites.max_groups:,}. Large ones will weigh more.",
            (Drop.SITE_CAP,),
            setting=("sites.max_groups", None),
            keeps_group=lambda row, photos: True,
        )
    if settings.strict:
        yield Change(
            "strict",
            "Drop a failing photo, not its whole group",
            "Strict reading follows the paper to the letter, in other steps too.",
            (Drop.FAILING_IMAGE,),
            setting=("strict", False),
            keeps_group=lambda row, photos: photos >= now.min_images,
        )
    for key in ("min_photos", "min_share"):
        if getattr(settings.grounding, key) > getattr(_DEFAULTS.grounding, key):
            yield _grounding_limit(settings, key)


def _grounding_limit(settings: Settings, key: str) -> Change:
    value = getattr(_DEFAULTS.grounding, key)
    then = settings.grounding.model_copy(update={key: value})

    def keeps(row: Dropped, photos: int) -> bool:
        share = round(then.min_share * photos, 6)
        return (row.value or 0) >= max(1, share, min(then.min_photos, photos))

    return Change(
        f"grounding.{key}",
        "Let a summary fit fewer of its photos",
        f"{key} is now {getattr(settings.grounding, key)}. More groups will hold misfits.",
        (Drop.UNGROUNDED,),
        setting=(f"grounding.{key}", value),
        keeps_group=keeps,
    )


def _page_limits(settings: Settings) -> Iterator[Change]:
    """Only back to the defaults: below them, few of the pages gained are listings."""
    limits = {
        "shopping": ("Take pages with fewer signs of a shop", Drop.NOT_SHOPPING),
        "english": ("Take pages with less English", Drop.NOT_ENGLISH),
        "cards": ("Take listings with fewer products", Drop.NOT_MULTI_PRODUCT),
        "listing": ("Take pages with fewer signs of a listing", Drop.NOT_MULTI_PRODUCT),
    }
    now = {score: getattr(settings.pages, f"min_{score}") for score in limits}
    for score, (title, reason) in limits.items():
        if (default := getattr(_DEFAULTS.pages, f"min_{score}")) < now[score]:
            then = now | {score: default}
            then["cards"] = max(then["cards"], settings.groups.min_images)
            yield Change(
                f"pages.min_{score}",
                title,
                f"min_{score} is now {now[score]:g}, above its default.",
                (reason,),
                setting=(f"pages.min_{score}", default),
                keeps_page=_reaching(then),
            )


def _reaching(least: Scores) -> Callable[[Scores], bool]:
    """A page that failed early has no later scores, and gets the benefit of the doubt."""
    return lambda scores: bool(scores) and all(scores.get(k, v) >= v for k, v in least.items())
