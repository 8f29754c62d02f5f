"""Keeps the passwords and signatures of a user's URLs out of files, errors and logs.

Any parameter of a query may be the secret, so no query is ever shown.
"""

import hashlib
import logging
import re
from typing import Any

_SECRET_NAME = r"(?:secret|password|token|signature|credential|[-_]key|apikey|connection_string)"
# The parameters of S3's, Google's, CloudFront's and Azure's signatures, which name no file.
_CLOUD_SIGNING = re.compile(
    r"x-(amz|goog)-.*|(awsaccesskey|googleaccess|key-pair-)id|signature|expires|policy"
    r"|sig|s[vtepris]|spr|sip|srt|sdd|ses|sk[tesv]|sk[ot]id|s[au]u?oid|scid",
    re.IGNORECASE,
)
_SIGNING = re.compile(
    rf"{_CLOUD_SIGNING.pattern}|exp|.*({_SECRET_NAME}|auth|expir|hmac|jwt).*", re.IGNORECASE
)
_ARCHIVE_NAME = re.compile(r"\.(w?arc|wacz)(\.\w+)*$", re.IGNORECASE)
# Matches a URL's user and password. The password may hold an unescaped slash, but a port followed
# by a path must not be mistaken for one.
_USER = r"(?<=://)(?:[^/?#:@\[{0}]*:(?!\d*[/?#])[^@{0}]*+)?[^/?#{0}]*@"
_USER_IN_URL, _USER_IN_TEXT = (re.compile(_USER.format(end)) for end in (r"\n", r"\s"))
_USER_WITHOUT_SCHEME = re.compile(r"""(?<![^\s'"=])(?!mailto:)[\w.%-]+:(?!//)[^\s'"]+@""")
# Matches a query. The second alternative is for HTTP clients' messages, which omit the host.
_QUERY = re.compile(
    r"""(https?://[^\s?]{1,2000}\?|\?(?=[\w.%-]+=))[^\s'"]*[^\s'":,.)]""", re.IGNORECASE
)
_FLAG = re.compile(rf"""(--[\w-]{{0,40}}{_SECRET_NAME}[\w-]{{0,20}}=)[^\s'"]+""", re.IGNORECASE)
_TAG = re.compile(r"id-[0-9a-f]{8}")


def recorded_url(path: str) -> str:
    """The URL as it is stored: without credentials, and with a short hash in place of the query.
    The hash leaves out signing parameters, so it stays the same when a signature is renewed."""
    if not path.lower().startswith(("http://", "https://")):
        return path
    address, query = without_access(path), path.partition("?")[2].partition("#")[0]
    # Behind an address like /download, a token may be all that tells two files apart.
    if not (
        naming := _without_parameters(
            _SIGNING if _ARCHIVE_NAME.search(address) else _CLOUD_SIGNING, query
        )
    ):
        return address
    tag = f"id-{hashlib.sha256(naming.encode(errors='replace')).hexdigest()[:8]}"
    return f"{address}?{query if _TAG.fullmatch(query) else tag}"


def _without_parameters(names: re.Pattern[str], query: str) -> str:
    return "&".join(p for p in query.split("&") if not names.fullmatch(p.partition("=")[0]))


def without_access(url: str) -> str:
    """The URL without its user, password, query and fragment."""
    return re.split(r"[?#]", _USER_IN_URL.sub("", url, count=1))[0]


def recorded_name(name: str) -> str:
    """Removes the query from an input's name in a format 2 export. Those kept only what followed a
    URL's last slash, which may be a piece of the query."""
    if "/" in name or not re.search(r"[?&][\w.-]+=", name):
        return name
    return name.partition("?")[0] if "?" in name else ""


def recorded_values(value: Any, key: str = "") -> Any:
    """Removes credentials from every URL in nested settings. URLs meant for readers, such as a
    dataset's home page, keep their harmless parameters."""
    if isinstance(value, dict):
        return {name: recorded_values(inner, f"{key}.{name}") for name, inner in value.items()}
    if isinstance(value, list):
        return [recorded_values(inner, key) for inner in value]
    if not isinstance(value, str):
        return value
    if key.startswith((".release.", ".output.")) or key.endswith(".contact"):
        return re.sub(r"\S+://\S+", lambda url: _unsigned(url[0]), value)
    return recorded_url(_USER_IN_URL.sub("", value) if re.match(r"\w+://[^/]*:", value) else value)


def _unsigned(url: str) -> str:
    address, _, query = _USER_IN_TEXT.sub("", url).partition("?")
    return f"{address}?{kept}" if (kept := _without_parameters(_SIGNING, query)) else address


def without_credentials(text: str) -> str:
    """Removes credentials from a message, which may quote any URL or command line."""
    text = _USER_WITHOUT_SCHEME.sub("", _USER_IN_TEXT.sub("", text))
    return _FLAG.sub(r"\1…", _QUERY.sub(r"\1…", text))


def hide_in_log(record: logging.LogRecord) -> bool:
    """A logging filter that removes credentials from messages and tracebacks."""
    try:
        record.msg, record.args = without_credentials(record.getMessage()), None
    except (TypeError, ValueError):  # a library's format does not fit its arguments
        record.args = None
    if record.exc_info:
        trace = logging.Formatter().formatException(record.exc_info)
        record.exc_info, record.exc_text = None, without_credentials(trace)
    return True
