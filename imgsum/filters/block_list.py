"""Domains, URLs and image hashes that must stay out of the dataset."""

import re
from dataclasses import dataclass

from imgsum.filters.urls import host_of, parent_domains, schemeless_key
from imgsum.schemas.domains import domain_name
from imgsum.schemas.errors import UsageError

_SHA256 = re.compile(r"(?:sha256:)?([0-9a-f]{64})(?:\.jpg)?", re.IGNORECASE)
_COMMENT = re.compile(r"(^|\s)#.*")
# What a spreadsheet leaves around the cells of one column.
_CELL_EDGES = " \t\xa0\u200b\"',;"


@dataclass(frozen=True)
class BlockList:
    domains: frozenset[str] = frozenset()
    urls: frozenset[str] = frozenset()
    hashes: frozenset[str] = frozenset()

    def names_url(self, url: str) -> str | None:
        """The entry that blocks a page's or an image's URL."""
        if (key := schemeless_key(url)) in self.urls:
            return key
        return next((name for name in parent_domains(host_of(url)) if name in self.domains), None)

    def names_photo(self, url: str, *hashes: str) -> str | None:
        return next((h for h in hashes if h in self.hashes), None) or self.names_url(url)


def parse_block_list(text: str, source: str) -> BlockList:
    """One entry a line. A line that is none is refused: skipping it would ignore a request."""
    domains, urls, hashes = set(), set(), set()
    for number, line in enumerate(text.split("\n"), 1):
        entry = _COMMENT.sub("", line.strip(_CELL_EDGES)).strip(_CELL_EDGES)
        if not entry:
            continue
        if found := _SHA256.fullmatch(entry):
            hashes.add(found[1].lower())
        elif domain := domain_name(entry):
            domains.add(domain)
        elif url := _url(entry):
            urls.add(schemeless_key(url))
        else:
            raise UsageError(
                f"{source}, line {number}: {entry[:80]!r} is no domain, URL or SHA-256 "
                "(write one a line, and start other lines with #)"
            )
    return BlockList(frozenset(domains), frozenset(urls), frozenset(hashes))


def _url(entry: str) -> str | None:
    url = entry if "://" in entry else f"https://{entry}"
    several = re.search(r"\t|[\s,;]https?://", url)
    whole = url.lower().startswith(("http://", "https://")) and domain_name(host_of(url))
    return url if whole and not several else None
