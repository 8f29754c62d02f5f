"""The check that a file has the columns that its dataset promises."""

from collections.abc import Collection, Sequence


def require(columns: Sequence[str], stored: Collection[str]) -> None:
    if lacking := [name for name in columns if name not in stored]:
        raise ValueError(f"it lacks the column{'s' * (len(lacking) > 1)} {', '.join(lacking)}")
