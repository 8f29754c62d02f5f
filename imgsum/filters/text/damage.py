"""Whether a text holds control characters, or characters that failed to decode."""

import re

# Tabs and line ends are white space. Surrogates are what is left of bytes that did not decode.
# "â€™" and "Ã©" are UTF-8 that the site itself once read as Windows-1252.
_DAMAGE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffd]|â€|Ã[¡-\xad¯-¿]")


def is_damaged(text: str) -> bool:
    return _DAMAGE.search(text) is not None
