"""What each Google back end costs and how fast it may be asked. Imports no client library."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from imgsum.models.meter import Meter
from imgsum.schemas.settings.google import GooglePrices, GoogleSettings
from imgsum.schemas.work import AnnotationRequest

PHOTOS_A_REQUEST = 16

_ItemPrice = Callable[[GooglePrices, AnnotationRequest], int]


def language_meter(settings: GoogleSettings) -> Meter:
    price = partial(_call_price, _text_price, settings.prices)
    return Meter("Google Natural Language", "google", settings, 1, settings.texts_a_minute, price)


def categories_meter(settings: GoogleSettings) -> Meter:
    price = partial(_call_price, _page_price, settings.prices)
    return Meter("Google Natural Language", "google", settings, 1, settings.texts_a_minute, price)


def vision_meter(settings: GoogleSettings) -> Meter:
    price, rate = partial(_call_price, _photo_price, settings.prices), settings.photos_a_minute
    return Meter("Google Vision", "google", settings, PHOTOS_A_REQUEST, rate, price)


def _call_price(price: _ItemPrice, prices: GooglePrices, call: Sequence[AnnotationRequest]) -> int:
    return sum(price(prices, request) for request in call)


def _text_price(prices: GooglePrices, request: AnnotationRequest) -> int:
    return _billed(request, 1000, prices.entities) + _billed(request, 100, prices.moderation)


def _page_price(prices: GooglePrices, request: AnnotationRequest) -> int:
    return _billed(request, 1000, prices.categories)


def _photo_price(prices: GooglePrices, request: AnnotationRequest) -> int:
    return round(prices.labels * 1000)


def _billed(request: AnnotationRequest, unit_chars: int, a_thousand_units: float) -> int:
    return round(math.ceil(len(request.text or "") / unit_chars) * a_thousand_units * 1000)
