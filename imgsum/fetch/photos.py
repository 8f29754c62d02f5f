"""Getting one product's photo, from the first of its candidate URLs that gives one."""

import hashlib
import io
from dataclasses import replace

from PIL import JpegImagePlugin

from imgsum.extract.images import convert
from imgsum.fetch.cdns import cdn_url, is_blurred, named_format
from imgsum.fetch.fetcher import Fetcher
from imgsum.fetch.former_cdns import former_cdn_url
from imgsum.fetch.politeness import Pace
from imgsum.fetch.targets import FetchError
from imgsum.filters.images import size_failure
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.fetch import Download, PhotoTask
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure

# Image hosts choose a format by this header. It allows other formats so that none answers 406.
ACCEPT_JPEG = "image/jpeg,*/*;q=0.1"

REFUSALS = frozenset({Drop.OPTED_OUT, Drop.FETCH_ROBOTS})
"""The owner said no to this photo, so its other URLs are not tried either."""

_JPEG = frozenset({"JPEG"})
_CONVERTED = _JPEG | set(convert.FORMATS)


def not_worth_requesting(url: str, limits: ImageLimits) -> Failure | None:
    """The failure that a candidate's URL already shows: it is blurred or in an unwanted format."""
    return _shown_failure(cdn_url(url), limits)


class PhotoDownload:
    def __init__(self, task: PhotoTask, fetcher: Fetcher, pace: Pace, limits: ImageLimits) -> None:
        self._task, self._fetcher, self._pace, self._limits = task, fetcher, pace, limits
        self._seen: dict[str, Download] = {}

    async def run(self) -> list[Download]:
        """Returns a Download for each candidate that was tried."""
        tried: list[Download] = []
        for url in self._task.urls:
            better = cdn_url(url)
            download = await (self._get(url) if better == url else self._by_cdn(url, better))
            if self._task.sha256 and (former := former_cdn_url(url)) not in (url, better):
                download = await self._as_released(download, former)
            tried.append(download)
            if download.failure in REFUSALS or url == self._task.urls[-1]:
                break
            if not download.failure and _has_usable_size(download.body, self._limits):
                break
        return tried

    async def _get(self, url: str) -> Download:
        if url not in self._seen:  # several sizes of a photo can be rewritten to one CDN URL
            self._seen[url] = await self._fetcher.get(
                url, ACCEPT_JPEG, pace=self._pace, formats=_formats(self._limits)
            )
        return self._seen[url]

    async def _by_cdn(self, url: str, better: str) -> Download:
        """Tries the rewritten URL `better`, and then the page's own `url`. The site's rules must
        permit the page's URL too, or rewriting would get round them."""
        sha256 = self._task.sha256
        if objection := (await self._fetcher.objection(url, self._pace)):
            return failed(url, objection)
        first = replace(await self._get(better), url=url, requested=better)
        if _is_final(first, sha256):
            return first
        if not sha256 and (shown := _shown_failure(url, self._limits)):
            second = failed(url, FetchError(shown.reason, shown.detail))
        else:
            second = await self._get(url)
        if first.failure in TRANSIENT and second.failure not in (None, *REFUSALS):
            return first
        return second if first.failure or _is_final(second, sha256) else first

    async def _as_released(self, download: Download, former: str) -> Download:
        """If the hash is not the expected one, tries the URL that builds of format 2 requested."""
        sha256 = self._task.sha256
        if download.failure in REFUSALS or _is_final(download, sha256):
            return download
        found = replace(await self._get(former), url=download.url, requested=former)
        return found if _is_final(found, sha256) or found.failure in TRANSIENT else download


def failed(url: str, error: FetchError) -> Download:
    return Download(url, url, failure=error.reason, detail=error.detail, retry_at=error.retry_at)


def _formats(limits: ImageLimits) -> frozenset[str]:
    return _CONVERTED if limits.convert else _JPEG


def _shown_failure(url: str, limits: ImageLimits) -> Failure | None:
    if is_blurred(url):
        return Failure(Drop.NOT_A_PHOTO, "a blurred placeholder")
    if (name := named_format(url)) and name not in _formats(limits):
        return Failure(Drop.NOT_JPEG, name)
    return None


def _is_final(download: Download, sha256: str | None) -> bool:
    """Whether to try no other URL: the photo is right, its owner opted out or its host is down."""
    if download.failure:
        return download.failure is Drop.OPTED_OUT or download.retry_at is not None
    return sha256 is None or hashlib.sha256(download.body).hexdigest() == sha256


def _has_usable_size(body: bytes, limits: ImageLimits) -> bool:
    """Reads only the JPEG's header. A later step decodes it, with limits on time and memory."""
    try:
        if not body.startswith(b"\xff\xd8"):
            return True
        return not size_failure(*JpegImagePlugin.JpegImageFile(io.BytesIO(body)).size, limits)
    except Exception:  # noqa: BLE001 - Pillow raises many types on a stranger's bytes
        return False
