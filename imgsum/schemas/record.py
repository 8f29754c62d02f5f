"""The base class of the records that pass through shuffles in large numbers."""

from typing import Any


class Record:
    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """Several times as fast to pickle and load as a frozen dataclass is by default."""
        fields: tuple[str, ...] = self.__match_args__  # type: ignore[attr-defined]
        return type(self), tuple([getattr(self, name) for name in fields])
