"""How a step says which setting is behind a drop, and what a change to it would bring back."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from imgsum.schemas.drops import Dropped
from imgsum.schemas.settings import Settings

Scores = Mapping[str, float]
DEFAULTS = Settings()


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


def _never(*_: Any) -> bool:
    return False


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    title: str
    cost: str
    reasons: tuple[str, ...]
    """The drop reasons whose records this change may bring back."""
    flag: str | None = None
    setting: tuple[str, Any] | None = None
    """A key and its new value, or None to remove the key."""
    keeps_photo: Callable[[Dropped], bool] = _never
    """Whether the change would keep a dropped pair, or a dropped photo of a group."""
    keeps_group: Callable[[Dropped, int], bool] = _never
    """Whether it would keep a dropped group that had this many usable photos."""
    keeps_page: Callable[[Scores], bool] = _never
    most_photos: int | None = None
    """The most photos that the change can add to one group."""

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
