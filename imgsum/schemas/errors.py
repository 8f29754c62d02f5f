"""Errors whose message is one line meant for the user."""

from imgsum.schemas.credentials import without_credentials


class ImgsumError(Exception):
    """The work could not be done. The command exits with 1."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(without_credentials(a) if isinstance(a, str) else a for a in args))


class DamagedWorkError(ImgsumError):
    """A file in the work folder is missing, or is not what was written. A build redoes it."""


class UsageError(ImgsumError, ValueError):
    """The call was wrong: a path, flag or setting. The command exits with 2."""


def harmless(line: str) -> str:
    """Escapes control characters, so that web text cannot add lines or control the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
