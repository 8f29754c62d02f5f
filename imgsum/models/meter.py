"""What a paid back end costs, and how fast it may be asked."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from imgsum.schemas.settings.paid import PaidSettings
from imgsum.schemas.work import AnnotationRequest


@dataclass(frozen=True)
class Meter:
    service: str
    section: str
    """The name of the section that `settings` is. Meters of one section share its cap."""
    settings: PaidSettings
    at_once: int
    """The most texts or photos in one call."""
    per_minute: float
    price: Callable[[Sequence[AnnotationRequest]], int]
    """Of one call, in millionths of a dollar, so that sums do not depend on their order."""
    limits_calls: bool = False
    """Whether `per_minute` counts calls, and not the texts or photos in them."""


class Pace:
    """Spaces one lane's requests evenly, with no burst after an idle time."""

    def __init__(self, per_minute: float) -> None:
        self._interval = 60 / per_minute
        self._free_at = -math.inf

    def wait(self, items: int) -> None:
        time.sleep(max(0, self._free_at - time.monotonic()))
        self._free_at = time.monotonic() + items * self._interval
