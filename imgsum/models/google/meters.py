"""What each Google back end costs and how fast it may be asked. Imports no client library."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from imgsum.schemas.settings.google import GooglePrices, GoogleSettings
from imgsum.schemas.work import AnnotationRequest

PHOTOS_A_REQUEST = 16


@dataclass(frozen=True)
class Meter:
    service: str
    at_once: int
    """The most texts or photos in one call."""
    per_minute: float
    price: Callable[[AnnotationRequest], int]
    """In millionths of a dollar, so that sums do not depend on their order."""


class Pace:
    """Spaces one lane's requests evenly, with no burst after an idle time."""

    def __init__(self, per_minute: float) -> None:
        self._interval = 60 / per_minute
        self._free_at = -math.inf

    def wait(self, items: int) -> None:
        time.sleep(max(0, self._free_at - time.monotonic()))
        self._free_at = time.monotonic() + items * self._interval


def language_meter(settings: GoogleSettings) -> Meter:
    price = partial(_text_price, settings.prices)
    return Meter("Natural Language", 1, settings.texts_a_minute, price)


def categories_meter(settings: GoogleSettings) -> Meter:
    price = partial(_page_price, settings.prices)
    return Meter("Natural Language", 1, settings.texts_a_minute, price)


def vision_meter(settings: GoogleSettings) -> Meter:
    price = partial(_photo_price, settings.prices)
    return Meter("Vision", PHOTOS_A_REQUEST, settings.photos_a_minute, price)


def _text_price(prices: GooglePrices, request: AnnotationRequest) -> int:
    return _billed(request, 1000, prices.entities) + _billed(request, 100, prices.moderation)


def _page_price(prices: GooglePrices, request: AnnotationRequest) -> int:
    return _billed(request, 1000, prices.categories)


def _photo_price(prices: GooglePrices, request: AnnotationRequest) -> int:
    return round(prices.labels * 1000)


def _billed(request: AnnotationRequest, unit_chars: int, a_thousand_units: float) -> int:
    return round(math.ceil(len(request.text or "") / unit_chars) * a_thousand_units * 1000)
