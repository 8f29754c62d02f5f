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


def user_text(data: bytes, name: str) -> str:
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # The library's own ranking is a guess, and garbles short UTF-8 such as "£5".
    text = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if text is None or "\0" in str(text):
        raise UsageError(f"cannot read the {name} as text: save it as UTF-8")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")
