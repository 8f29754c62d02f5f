"""What a response, revisit or resource record holds."""

import re
from collections.abc import Callable
from dataclasses import replace

import ada_url

from imgsum.schemas.crawl import Content, Response
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.sources import bodies
from imgsum.sources.records import HEAD_END, MAX_HEAD, Record, header_fields, stated_length
from imgsum.sources.remote import is_http

REDIRECTS = frozenset({301, 302, 303, 307, 308})

STATUS_LINE = re.compile(rb"\s{0,8}HTTP/[\d.]+ +(\d{3})", re.IGNORECASE)
PAGE_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "text/plain", "application/octet-stream")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head)", re.IGNORECASE)
_SNIFFED_BYTES = 512


def is_capture(record: Record) -> bool:
    """Whether a record is a captured URL, and not a crawler's log or screenshot."""
    kind = record.fields.get("warc-type", "").lower()
    if kind == "resource":
        return is_http(_bare(record.fields.get("warc-target-uri", "")))
    return kind in ("response", "revisit")


def response_of(
    record: Record, ordinal: int, wanted: Callable[[Response], bool], max_body: int
) -> Response | Dropped:
    fields = record.fields
    url = _bare(fields.get("warc-target-uri", ""))
    revisit = fields["warc-type"].lower() == "revisit"
    status, headers, body_start = _head(record)
    if not url or (status is None and not revisit and is_http(url)):
        detail = "it has no HTTP status line" if url else "it has no URL"
        return Dropped(Kind.RECORD, url, Drop.RECORD_UNREADABLE, detail)
    first = dict(reversed(headers))
    stored = _stored_body(record.block[body_start:], first)
    encoded = bodies.is_encoded(headers)
    content, target = Content.OTHER, None
    if status in REDIRECTS and (target := redirect_target(url, first.get("location"))):
        content = Content.REDIRECT
    elif revisit and status in (None, 200, 304):
        content = Content.REVISIT
        target = _bare(fields.get("warc-refers-to-target-uri", "")) or None
    elif status == 200:
        identified = fields.get("warc-identified-payload-type", "").lower()
        content = _content(stored.data, encoded, first.get("content-type", "").lower(), identified)
    short = not (stored.whole or revisit or record.oversized)
    response = Response(
        url=url,
        content=content,
        ordinal=ordinal,
        offset=record.offset,
        date=fields.get("warc-date"),
        headers=headers,
        truncated=record.cut or short or (not revisit and "warc-truncated" in fields),
        digest=fields.get("warc-payload-digest"),
        target=target,
    )
    if not wanted(response):
        return response
    try:
        body = bodies.decompress(stored.data, encoded, max_body)
    except bodies.UndecodableError as error:
        return Dropped(Kind.RECORD, url, Drop.RECORD_UNREADABLE, str(error))
    if record.oversized or len(body.data) > max_body:
        return Dropped(Kind.RECORD, url, Drop.RECORD_TOO_LARGE, f"over {max_body} bytes")
    return replace(response, body=body.data, truncated=response.truncated or not body.whole)


def redirect_target(url: str, location: str | None) -> str | None:
    try:
        return str(ada_url.join_url(url, location)) if location else None
    except ValueError:
        return None


def _bare(url: str) -> str:
    """WARC 1.0 allows angle brackets around a URL."""
    return url[1:-1] if url.startswith("<") and url.endswith(">") else url


def _head(record: Record) -> tuple[int | None, list[tuple[str, str]], int]:
    """A resource record holds a bare body, and gives its type among its own fields."""
    if record.fields["warc-type"].lower() != "resource":
        return _http_head(record.block)
    media_type = record.fields.get("content-type", "")
    if media_type.lower().startswith("application/http"):
        return _http_head(record.block)
    return 200, [("content-type", media_type)] if media_type else [], 0


def _http_head(block: bytes) -> tuple[int | None, list[tuple[str, str]], int]:
    """The status, the headers and where the body starts, past any interim (1xx) heads."""
    at = 0
    while line := STATUS_LINE.match(block, at):
        end = HEAD_END.search(block, line.end(), at + MAX_HEAD)
        if end is None and len(block) > at + MAX_HEAD:
            break
        at = end.end() if end else len(block)
        if int(line[1]) >= 200 or at == len(block):
            return int(line[1]), header_fields(block[line.end() : at]), at
    return None, [], 0


def _stored_body(data: bytes, headers: dict[str, str]) -> bodies.Body:
    body = bodies.dechunk(data, "chunked" in headers.get("transfer-encoding", "").lower())
    if "transfer-encoding" in headers or "content-encoding" in headers:
        return body
    return bodies.Body(body.data, whole=(stated_length(headers) or 0) <= len(data))


def _content(data: bytes, encoded: bool, declared: str, identified: str) -> Content:
    """What the crawler identified from the bytes outranks what the server declared."""
    try:
        start = bodies.decompress(data, encoded, _SNIFFED_BYTES).data
    except bodies.UndecodableError:
        start = b""
    media_type = declared if identified in _VAGUE_TYPES else identified
    if bodies.is_image(start) or media_type.startswith("image/"):
        return Content.IMAGE
    if media_type.startswith(PAGE_TYPES):
        return Content.PAGE
    may_be_page = not declared or declared.startswith(PAGE_TYPES)
    return Content.PAGE if may_be_page and _HTML.match(start) else Content.OTHER
