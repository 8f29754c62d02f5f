"""Small text files that people write themselves."""

import math

from charset_normalizer import from_bytes

from imgsum.schemas.errors import UsageError
from imgsum.storage import files

MAX_BYTES = 64 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
    return user_text(data, f"{what} {path}")


def user_encoding(data: bytes) -> str | None:
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The library's own ranking is a guess, and garbles short UTF-8 such as "£5".
    return min((reading.encoding for reading in readings), key=_ENCODINGS.index, default=None)


def user_text(data: bytes, name: str) -> str:
    encoding = user_encoding(data)
    text = encoding and data.decode(encoding).removeprefix("\ufeff")
    if text is None or "\0" in text:
        raise UsageError(f"cannot read the {name} as text: save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
