"""Recognises an input of an earlier run: by its path, or if it has moved, by its content."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import InputMark
from imgsum.sources.commoncrawl import is_crawl
from imgsum.sources.remote import is_http
from imgsum.sources.stamps import local_file, size_in, with_ends
from imgsum.storage import files

# Common Crawl's files are the same on any mirror.
_IN_COMMON_CRAWL = re.compile(r"/crawl-data/CC-.+")


def mark_of(path: str, stamp: str = "") -> InputMark:
    place, hashed = path, stamp.rpartition("#")[2]
    if found := _IN_COMMON_CRAWL.search(path):
        place = found[0]
    elif files.is_local(path) and not is_crawl(path):
        place = os.path.realpath(path)
    return InputMark(
        digest(place)[:16],
        digest(files.name_of(path))[:16],
        size_in(stamp) if stamp else None,
        ends=hashed if files.is_local(path) else "",
        start=hashed if is_http(path) else "",
    )


def count_missing(earlier: Iterable[InputMark], given: Sequence[InputMark]) -> int:
    places = {mark.place for mark in given}
    hashes = {(mark.size, mark.ends, mark.start) for mark in given if mark.ends or mark.start}
    namesakes = defaultdict(set)
    for mark in given:
        namesakes[mark.name, mark.size].add((bool(mark.ends), bool(mark.start)))

    def is_given(mark: InputMark) -> bool:
        if mark.place in places or (mark.size, mark.ends, mark.start) in hashes:
            return True
        # A file on disk, one on a server and one in a bucket have only a name and size to compare.
        kinds = namesakes[mark.name, mark.size] if mark.size else ()
        return any(not (ends and mark.ends) and not (start and mark.start) for ends, start in kinds)

    return sum(not is_given(mark) for mark in earlier)


def count_missing_paths(earlier: Iterable[str], given: Sequence[InputMark]) -> int:
    """`count_missing` for formats 1 and 2, which store only paths. A moved file matches by name."""
    names, marks = {mark.name for mark in given}, []
    for path in earlier:
        if os.path.isfile(path):
            marks.append(mark_of(path, with_ends(local_file(path, os.stat(path))).stamp))
        elif not files.is_local(path) or mark_of(path).name not in names:
            marks.append(mark_of(path))
    return count_missing(marks, given)
