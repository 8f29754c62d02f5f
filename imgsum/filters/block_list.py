"""Domains, URLs and photos that must stay out of the dataset."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from imgsum.filters import hashed_names
from imgsum.filters.hashed_names import hashed, loose_name, names_covering
from imgsum.filters.urls import host_of
from imgsum.schemas.domains import domain_name
from imgsum.schemas.errors import UsageError
from imgsum.schemas.feeds import FEED
from imgsum.schemas.removals import Match, Removal

_SHA256 = re.compile(r"(?:sha256:)?([0-9a-f]{64})(?:\.jpg)?", re.IGNORECASE)
_MARKED_COMMENT = re.compile(r"(?:^|\s)(?:#|//\s).*")
# Characters that a spreadsheet or an e-mail leaves around an entry.
_EDGES = " \t\r\xa0\u200b\"',;<>"
# Matches one entry. Only a photo's URL may hold spaces, and only a URL's path may hold commas.
_ENTRY = re.compile(
    r"[^\s,;/]+//?[^\t\"]*?\.(?:jpe?g|png|webp|avif|gif)(?:[?#][^\s\"]*)?(?![^\s,;\"])"
    r"|(?:https?://)?[^\s,;#/\"]+(?:/[^\s\"]*)?",
    re.IGNORECASE,
)
_IMAGE_NAME = re.compile(r"^\s[ *]\S+\.(?:jpe?g|png|webp|avif|gif)$", re.IGNORECASE)
_NEXT_CELL = re.compile(r"[,;][^\W\d][^/=&]*$")
_ANOTHER_ENTRY = re.compile(
    r"[\s,;\"]+(?:https?://\S+|[\w*-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/\S*)?|[0-9a-f]{64})(?:[\s,;\"]|$)",
    re.IGNORECASE,
)


class BlockList:
    """Holds only hashes, so that it can be stored with a dataset that must not name its entries."""

    def __init__(self, entries: Mapping[str, Removal] | None = None) -> None:
        self.entries = dict(sorted((entries or {}).items()))

    def __bool__(self) -> bool:
        return bool(self.entries)

    def __or__(self, other: "BlockList") -> "BlockList":
        both = self.entries.keys() & other.entries.keys()
        merged = {name: self.entries[name].merged(other.entries[name]) for name in both}
        return BlockList(self.entries | other.entries | merged)

    def __sub__(self, other: "BlockList") -> "BlockList":
        return BlockList({n: entry for n, entry in self.entries.items() if n not in other.entries})

    def with_matches(self, matches: Iterable[Match]) -> "BlockList":
        found: dict[str, list[Match]] = defaultdict(list)
        for match in matches:
            found[match.entry].append(match)
        return self | BlockList(
            {
                entry: Removal(
                    names=[match.name for match in some],
                    fingerprints=[match.fingerprint for match in some if match.fingerprint],
                )
                for entry, some in found.items()
            }
        )

    def matches(self, url: str, *sha256s: str) -> Iterator[Match]:
        """A `Match` for each entry that covers the URL or one of the photo hashes."""
        if self.entries:
            for name in (*photo_names(*sha256s), *(names_covering(url) if url else ())):
                yield from (Match(entry, name) for entry in self._entries_by_name.get(name, ()))

    def names(self, url: str, *sha256s: str) -> bool:
        return next(self.matches(url, *sha256s), None) is not None

    def knows(self, name: str) -> bool:
        return name in self._entries_by_name

    @cached_property
    def _entries_by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for entry, removal in self.entries.items():
            for name in {entry, *removal.names}:
                found[name].append(entry)
        return found


def photo_names(*sha256s: str) -> list[str]:
    return [hashed("photo", sha256) for sha256 in dict.fromkeys(sha256s) if sha256]


def parse_block_list(text: str, source: str) -> dict[str, int]:
    """Each entry's hashed name, with its line number. A line that cannot be parsed is an error,
    since skipping it would ignore a removal request."""
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line := _MARKED_COMMENT.sub("", line.strip(_EDGES)).strip(_EDGES):
            if not (name := _name_of(line)):
                raise UsageError(
                    f"{source}, line {number}: {line.partition('?')[0][:80]!r} is no single "
                    "domain, URL or SHA-256 (write one a line, and start other lines with #)"
                )
            lines.setdefault(name, number)
    return lines


def _name_of(line: str) -> str | None:
    """The hashed name of a line's entry, or None if it has none or two. The rest is a comment."""
    line = line.replace(f"{FEED}//", "https://")  # Names do not depend on the scheme.
    found = _ENTRY.match(line)
    if not found or re.search(r"[\s,;]https?://", found[0]):
        return None
    entry, rest = found[0], line[found.end() :]
    # sha256sum writes the file's name after a hash.
    if (_ANOTHER_ENTRY.match(rest) and not _IMAGE_NAME.search(rest)) or re.match(
        r"\s+https?://", rest
    ):
        return None
    if rest.startswith(" "):
        entry = _NEXT_CELL.sub("", entry)
    entry = entry.strip(_EDGES).rstrip(":.")
    if sha256 := _SHA256.fullmatch(entry):
        return photo_names(sha256[1].lower())[0]
    url = entry.removesuffix("*") if "://" in entry else f"https://{entry.removesuffix('*')}"
    if domain := domain_name(hashed_names.without_tracking(url) if "?" in url else url):
        return hashed("domain", domain)
    url = url.replace("://*.", "://", 1)
    if not url.lower().startswith(("http://", "https://")) or not domain_name(host_of(url)):
        return None
    return hashed_names.folder_name(url) if entry.endswith("/*") else loose_name(url)
