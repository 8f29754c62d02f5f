"""What a site's robots.txt and /.well-known/tdmrep.json permit."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from protego import Protego

from imgsum.filters.opt_out import AGENT, USAGE_FIELDS, training_preference
from imgsum.filters.urls import schemeless_key
from imgsum.schemas.fetch import SiteRefusal, UseRule

MAX_BYTES = 512 << 10
"""RFC 9309 asks that at least 500 KiB be read."""

DISALLOWED = "Disallow"
ROBOTS_PATH = "/robots.txt"
TDMREP_PATH = "/.well-known/tdmrep.json"

_PATHS = (ROBOTS_PATH, TDMREP_PATH)
_MOST_RULES = 1000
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
            "tdmrep.json" if rule.get("tdm-reservation") in (1, "1") else None,
        )
        for rule in (rules if isinstance(rules, list) else [rules])[:_MOST_RULES]
        if isinstance(rule, dict) and isinstance(rule.get("location"), str)
    ]


def refusal(rules: Sequence[UseRule], url: str) -> str | None:
    for rule in rules:
        if rule.location == "/" or not _pattern(rule.location).can_fetch(url, AGENT):
            return rule.refusal
    return None


def is_rules_file(url: str) -> bool:
    return url.endswith(_PATHS) and f"/{url.split('/', 3)[-1]}" in _PATHS


def site_key(url: str) -> str:
    """The same for http, https and www., since a crawl often holds a site's rules under one."""
    return schemeless_key(url).partition("/")[0]


def site_refusals(url: str, body: bytes) -> list[SiteRefusal]:
    """What a rules file in a crawl refuses. Its Disallow lines were for the crawler to obey."""
    body = body[:MAX_BYTES]
    is_robots = url.endswith(ROBOTS_PATH)
    rules = _usage_rules(body.decode("utf-8-sig", "replace")) if is_robots else reservations(body)
    return [SiteRefusal(site_key(url), rules)] if any(rule.refusal for rule in rules) else []


class SiteRefusals:
    """A refusal in any capture of a site's rules binds."""

    def __init__(self, found: Iterable[SiteRefusal]) -> None:
        self._rules: dict[str, set[tuple[UseRule, ...]]] = defaultdict(set)
        for site in found:
            self._rules[site.key].add(tuple(site.rules))

    def of(self, url: str) -> str | None:
        files = self._rules.get(site_key(url), ()) if self._rules else ()
        return min(filter(None, (refusal(rules, url) for rules in files)), default=None)


def _usage_rules(text: str) -> list[UseRule]:
    """The lines on training in our groups, or else those for everyone. The longest path comes
    first, and of two that are as long, the refusal."""
    if "content-" not in text.lower():
        return []
    stated: dict[str, set[tuple[str, bool, str]]] = {AGENT: set(), "*": set()}
    agents, in_rules = {"*"}, True
    for line in text.splitlines():
        name, _, value = line.partition("#")[0].partition(":")
        name, value = name.strip().lower(), value.strip()
        if name in ("", "sitemap", "host"):  # they belong to no group, and end none
            continue
        if names_agent := bool(_AGENT_FIELD.fullmatch(name)):
            agents = set() if in_rules else agents
            agents |= stated.keys() & _AGENT_NAME.findall(value.lower())[:1]
        elif name in USAGE_FIELDS and (preference := training_preference(value)):
            path = value.split()[0] if value.startswith(("/", "*")) else "/"
            for agent in agents:
                stated[agent].add((path, preference[0], f"{name}: {preference[1]}"))
        in_rules = not names_agent
    # Past the limit, it is the permissions that go.
    rules = sorted(stated[AGENT] or stated["*"], key=lambda rule: (not rule[1], len(rule[0]), rule))
    return [
        UseRule(path, f"robots.txt: {words}" if refuses else None)
        for path, refuses, words in sorted(rules[:_MOST_RULES], key=lambda rule: -len(rule[0]))
    ]


def _ours_or_other(line: re.Match[str]) -> str:
    """Protego would take `img` for us, and `imgsum/1.0` for someone else."""
    return f"User-agent: {AGENT if line[1].lower() == AGENT else 'other'}"


@lru_cache(maxsize=16 * _MOST_RULES)
def _pattern(location: str) -> Protego:
    location = re.sub(r"\s", "%20", location.strip())
    start = "" if location.startswith(("/", "*")) else "/"
    return Protego.parse(f"User-agent: *\nDisallow: {start}{location}")
