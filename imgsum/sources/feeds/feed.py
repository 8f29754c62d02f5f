"""Finds the feeds that the user names, and opens them."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import IO

from imgsum.filters.urls import host_of
from imgsum.schemas.credentials import recorded_url
from imgsum.schemas.errors import UsageError
from imgsum.schemas.feeds import FEED
from imgsum.schemas.manifest import InputMark
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.marks import mark_of
from imgsum.sources.remote import before_work, is_http, open_input
from imgsum.storage import files


@dataclass(frozen=True)
class Feed:
    path: str
    """An absolute path, or a URL."""
    host: str
    """Stands for the feed wherever it is published, since its path or URL is private."""

    @property
    def name(self) -> str:
        return FEED + self.host

    @property
    def folder(self) -> str | None:
        """Where a local feed's photo paths start. None for any other, which may name no file."""
        return os.path.dirname(self.path) if files.is_local(self.path) else None


def find_feeds(inputs: Sequence[str]) -> list[Feed]:
    """Each feed once. Those with the same file name are numbered, so their photos stay apart."""
    feeds: dict[str, Feed] = {}
    for path in sorted(set(map(_path_of, inputs))):
        host = first = _host_for(path)
        number = 1
        while host in feeds:
            number += 1
            host = f"{number}.{first}"
        feeds[host] = Feed(path, host)
    return list(feeds.values())


def _path_of(name: str) -> str:
    typed = name[len(FEED) :].strip().removeprefix("file://")
    if not typed:
        raise UsageError(f"write the file right after {FEED}, as in {FEED}products.csv")
    if not files.is_local(typed):
        files.check_input(typed)
        return typed
    path = os.path.abspath(os.path.expanduser(typed))
    if not os.path.isfile(path):
        raise UsageError(f"{typed} {'is no file' if os.path.exists(path) else 'does not exist'}")
    return path


def _host_for(path: str) -> str:
    """A server's name, or a file's name as a domain: "My Shop.csv" gives "my-shop.csv"."""
    if is_http(path):
        return re.sub(r"[^a-z0-9.]+", "-", host_of(path))
    stem, extension = os.path.splitext(files.name_of(path).lower().removesuffix(".gz"))
    words = re.findall(r"[a-z0-9]+", stem) or ["products"]
    return "-".join(words) + (extension if re.fullmatch(r"\.[a-z]+", extension) else ".feed")


@contextmanager
def opened(feed: Feed, settings: InputSettings) -> Iterator[tuple[IO[bytes], InputMark]]:
    """The feed's file, and a mark with the hash of all its bytes. A remote feed is downloaded in
    every run, since shops write feeds on request and their headers do not tell of a change."""
    with ExitStack() as stack:
        if feed.folder is None:
            file: IO[bytes] = stack.enter_context(tempfile.TemporaryFile())
            before_work(lambda quick: _download(feed.path, file, quick), settings)
        else:
            file = stack.enter_context(open_input(feed.path, settings))
        file.seek(0)
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        place = mark_of(recorded_url(feed.path))
        yield file, replace(place, size=file.tell(), ends=sha256[:16])


def _download(url: str, file: IO[bytes], settings: InputSettings) -> None:
    file.seek(0)
    with open_input(url, settings) as remote:
        shutil.copyfileobj(remote, file)
    file.truncate()
