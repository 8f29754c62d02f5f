"""Small text files that people write themselves."""

from bs4 import UnicodeDammit

from imgsum.schemas.errors import UsageError
from imgsum.storage import files

MAX_BYTES = 64 * 2**20


def read_user_text(path: str, what: str) -> str:
    """The file's text, with every kind of line end as a newline."""
    try:
        with files.open_read(path) as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot read the {what} {path}: {cause}") from None
    if len(data) > MAX_BYTES:
        raise UsageError(f"the {what} {path} is larger than {MAX_BYTES >> 20} MB")
    return user_text(data)


def user_text(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
