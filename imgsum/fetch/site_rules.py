"""What a site's robots.txt and /.well-known/tdmrep.json permit."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from protego import Protego

from imgsum.filters.opt_out import AGENT, USAGE_FIELDS, training_preference
from imgsum.filters.urls import schemeless_key
from imgsum.schemas.fetch import SiteRefusal, UseRule

MAX_BYTES = 512 << 10
"""RFC 9309 asks that at least 500 KiB be read."""

RULES_SECONDS = 24 * 3600
"""How long a site's rules may be cached (RFC 9309, 2.4)."""

DISALLOWED = "Disallow"
WHOLE_SITE = ", for the whole site"
"""Ends the detail of a refusal that covers every path, so that a merge can apply it to all URLs."""
ROBOTS_PATH = "/robots.txt"
TDMREP_PATH = "/.well-known/tdmrep.json"

_PATHS = (ROBOTS_PATH, TDMREP_PATH)
_RESERVED = "tdmrep.json"
_ALL = "/", "/*", "*"
_MOST_RULES = 1000
# These match loosely, since Protego also reads misspelt fields and lines with no colon.
_CRAWL_FIELD = re.compile("allow|dis")
_DISALLOW_LINE = re.compile(r"dis\w{2,6}:? \S")
_AGENT_NAME = re.compile(r"[\w-]+|\*")
_AGENT_FIELD = re.compile("user[- ]?agent")  # as Protego reads it
_AGENT_LINE = re.compile(
    rf"(?<![^\r\n])[ \t]*{_AGENT_FIELD.pattern}[ \t]*:[ \t]*([\w-]+)[^\r\n]*", re.IGNORECASE
)


class Robots:
    def __init__(self, body: bytes) -> None:
        text = body.decode("utf-8-sig", errors="replace")
        self._rules = Protego.parse(_AGENT_LINE.sub(_ours_or_other, text))
        delay = self._rules.crawl_delay(AGENT) or 0.0
        self.crawl_delay = max(0.0, delay) if math.isfinite(delay) else 0.0
        self.use_rules = _usage_rules(text)
        lines = _crawl_rules(text).split("\n")
        closes = not {"disallow: /", "disallow: /*", "disallow: *"}.isdisjoint(lines)
        is_whole = closes and not any(line.startswith("allow:") for line in lines)
        self.disallowed = DISALLOWED + WHOLE_SITE * is_whole

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, AGENT))


def reservations(body: bytes) -> list[UseRule]:
    """The rules of a tdmrep.json."""
    try:
        rules = json.loads(body)
    except (ValueError, RecursionError):  # many sites answer any path with a page
        rules = []
    return [
        UseRule(
            rule["location"].encode(errors="replace").decode(),
            _RESERVED if rule.get("tdm-reservation") in (1, "1") else None,
        )
        for rule in (rules if isinstance(rules, list) else [rules])[:_MOST_RULES]
        if isinstance(rule, dict) and isinstance(rule.get("location"), str)
    ]


def refusal(rules: Sequence[UseRule], url: str) -> str | None:
    for rule in rules:
        if rule.location == "/" or not _pattern(rule.location).can_fetch(url, AGENT):
            return rule.refusal
    return None


def scope_of(rules: Sequence[UseRule]) -> str:
    covers_all = any(rule.location in _ALL for rule in rules)
    return WHOLE_SITE if covers_all and all(rule.refusal for rule in rules) else ""


def is_rules_file(url: str) -> bool:
    return url.endswith(_PATHS) and f"/{url.split('/', 3)[-1]}" in _PATHS


def site_key(url: str) -> str:
    """A key that ignores the scheme and "www.", since a crawl often holds a site's rules under only
    one of its spellings."""
    return schemeless_key(url).partition("/")[0]


def site_refusals(url: str, body: bytes) -> list[SiteRefusal]:
    """What a rules file in a crawl refuses. The Disallow lines for `*` count too, since an owner
    who let another crawler in has not thereby let imgsum in."""
    body = body[:MAX_BYTES]
    if url.endswith(ROBOTS_PATH):
        text = body.decode("utf-8-sig", "replace")
        site = SiteRefusal(site_key(url), _usage_rules(text), _crawl_rules(text))
    else:
        site = SiteRefusal(site_key(url), reservations(body))
    return [site] if site.crawl_rules or any(rule.refusal for rule in site.rules) else []


def is_by_rules_file(detail: str) -> bool:
    """Whether a refusal with this detail came from robots.txt or tdmrep.json."""
    return detail.startswith((DISALLOWED, "robots.txt:", _RESERVED))


class SiteRefusals:
    """The sites' rules that a crawl holds. A refusal in any capture of a rules file counts."""

    def __init__(self, found: Iterable[SiteRefusal]) -> None:
        self._rules: dict[str, set[tuple[UseRule, ...]]] = defaultdict(set)
        self._crawl_rules: dict[str, set[str]] = defaultdict(set)
        for site in found:
            self._rules[site.key].add(tuple(site.rules))
            if site.crawl_rules:
                self._crawl_rules[site.key].add(site.crawl_rules)

    def of(self, url: str) -> str | None:
        """The source and wording of the refusal that covers a URL, if there is one."""
        if not self._rules or (key := site_key(url)) not in self._rules:
            return None
        if stated := [words for rules in self._rules[key] if (words := refusal(rules, url))]:
            return min(stated)
        is_allowed = all(_parsed(text).can_fetch(url, AGENT) for text in self._crawl_rules[key])
        return None if is_allowed else f"robots.txt: {DISALLOWED}"


def _grouped_lines(text: str) -> Iterator[tuple[set[str] | None, str, str]]:
    """Yields (agents, field, value) for each line. `agents` says which of imgsum and `*` the line's
    group names, and is None before the first User-agent line."""
    agents: set[str] | None = None
    in_rules = True
    for line in text.splitlines():
        name, _, value = line.partition("#")[0].partition(":")
        name, value = name.strip().lower(), value.strip()
        if name in ("", "sitemap", "host"):  # they belong to no group, and end none
            continue
        if names_agent := bool(_AGENT_FIELD.fullmatch(name)):
            named = {AGENT, "*"}.intersection(_AGENT_NAME.findall(value.lower())[:1])
            agents = named if in_rules or agents is None else agents | named
        yield agents, name, value
        in_rules = not names_agent


def _crawl_rules(text: str) -> str:
    """The Allow and Disallow lines for imgsum, or else for `*`. Empty if they disallow nothing."""
    lines: dict[str, list[str]] = defaultdict(list)
    for agents, name, value in _grouped_lines(text):
        for agent in agents or ():
            lines[agent] += (
                [f"{name}: {value}".removesuffix(": ")] if _CRAWL_FIELD.match(name) else []
            )
    ours = lines.get(AGENT, lines["*"])
    return "\n".join(["User-agent: *", *ours]) if any(map(_DISALLOW_LINE.match, ours)) else ""


def _usage_rules(text: str) -> list[UseRule]:
    """The lines on training in our groups, or else those for everyone. The longest path comes
    first, and of two that are as long, the refusal."""
    if "content-" not in text.lower():
        return []
    stated: dict[str, set[tuple[str, bool, str]]] = {AGENT: set(), "*": set()}
    for agents, name, value in _grouped_lines(text):
        if name in USAGE_FIELDS and (preference := training_preference(value)):
            path = value.split()[0] if value.startswith(("/", "*")) else "/"
            for agent in {"*"} if agents is None else agents:
                stated[agent].add((path, preference[0], f"{name}: {preference[1]}"))
    # Refusals are sorted first, so that only permissions are cut off at `_MOST_RULES`.
    rules = sorted(stated[AGENT] or stated["*"], key=lambda rule: (not rule[1], len(rule[0]), rule))
    return [
        UseRule(path, f"robots.txt: {words}" if refuses else None)
        for path, refuses, words in sorted(rules[:_MOST_RULES], key=lambda rule: -len(rule[0]))
    ]


def _ours_or_other(line: re.Match[str]) -> str:
    """Rewrites a User-agent line. Protego would match `img` to imgsum, and not `imgsum/1.0`."""
    return f"User-agent: {AGENT if line[1].lower() == AGENT else 'other'}"


@lru_cache(maxsize=256)
def _parsed(robots_txt: str) -> Protego:
    return Protego.parse(robots_txt)


@lru_cache(maxsize=16 * _MOST_RULES)
def _pattern(location: str) -> Protego:
    location = re.sub(r"\s", "%20", location.strip())
    start = "" if location.startswith(("/", "*")) else "/"
    return Protego.parse(f"User-agent: *\nDisallow: {start}{location}")
