"""What a site's robots.txt and /.well-known/tdmrep.json permit."""

import json
import math
import re
from typing import NamedTuple

from protego import Protego

from imgsum.filters.opt_out import AGENT, USAGE_FIELDS, training_preference

MAX_BYTES = 512 << 10
"""RFC 9309 asks that at least 500 KiB be read."""

ROBOTS_PATH = "/robots.txt"
TDMREP_PATH = "/.well-known/tdmrep.json"

_MOST_RULES = 1000
_AGENT_NAME = re.compile(r"[\w-]+|\*")
_AGENT_LINE = re.compile(r"^[ \t]*user-agent[ \t]*:[ \t]*([\w-]+)[^\r\n]*", re.I | re.M)


class Robots:
    def __init__(self, body: bytes) -> None:
        text = body.decode("utf-8-sig", errors="replace")
        self._rules = Protego.parse(_AGENT_LINE.sub(_ours_or_other, text))
        delay = self._rules.crawl_delay(AGENT) or 0.0
        self.crawl_delay = max(0.0, delay) if math.isfinite(delay) else 0.0
        self._usage = _usage_rules(text) if "content-" in text.lower() else []

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, AGENT))

    @property
    def refuses_any(self) -> bool:
        return any(rule.refuses for rule in self._usage)

    def refusal(self, url: str) -> str | None:
        """The Content-Signal or Content-Usage line that keeps a URL out of training."""
        rule = next((rule for rule in self._usage if _matches(rule.pattern, url)), None)
        return f"robots.txt: {rule.words}" if rule and rule.refuses else None


class Reservations:
    """TDMRep's rules: locations are patterns as in robots.txt, and the first match decides."""

    def __init__(self, body: bytes) -> None:
        try:
            rules = json.loads(body)
        except (ValueError, RecursionError):  # many sites answer any path with a page
            rules = []
        self._rules = [
            (_pattern(rule["location"]), rule.get("tdm-reservation") in (1, "1"))
            for rule in (rules if isinstance(rules, list) else [rules])[:_MOST_RULES]
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        ]

    @property
    def refuses_any(self) -> bool:
        return any(reserved for _, reserved in self._rules)

    def refusal(self, url: str) -> str | None:
        reserved = next((reserved for found, reserved in self._rules if _matches(found, url)), None)
        return "tdmrep.json" if reserved else None


class _UsageRule(NamedTuple):
    pattern: Protego | None
    refuses: bool
    words: str


def _usage_rules(text: str) -> list[_UsageRule]:
    """The lines on training in our groups, or else those for everyone. The longest path comes
    first, and of two that are as long, the refusal."""
    stated: dict[str, set[tuple[str, bool, str]]] = {AGENT: set(), "*": set()}
    agents, in_rules = {"*"}, True
    for line in text.splitlines():
        name, _, value = line.partition("#")[0].partition(":")
        name, value = name.strip().lower(), value.strip()
        if name == "user-agent":
            agents = set() if in_rules else agents
            agents |= stated.keys() & _AGENT_NAME.findall(value.lower())[:1]
        elif name in USAGE_FIELDS and (preference := training_preference(value)):
            path = value.split()[0] if value.startswith(("/", "*")) else "/"
            for agent in agents:
                stated[agent].add((path, preference[0], f"{name}: {preference[1]}"))
        in_rules = name != "user-agent" if name else in_rules
    # Past the limit, it is the permissions that go.
    rules = sorted(stated[AGENT] or stated["*"], key=lambda rule: (not rule[1], len(rule[0]), rule))
    return [
        _UsageRule(_pattern(path), refuses, words)
        for path, refuses, words in sorted(rules[:_MOST_RULES], key=lambda rule: -len(rule[0]))
    ]


def _ours_or_other(line: re.Match[str]) -> str:
    """Protego would take `img` for us, and `imgsum/1.0` for someone else."""
    return f"User-agent: {AGENT if line[1].lower() == AGENT else 'other'}"


def _pattern(location: str) -> Protego | None:
    """None stands for every path."""
    location = re.sub(r"\s", "%20", location.strip()).encode(errors="replace").decode()
    start = "" if location.startswith(("/", "*")) else "/"
    rule = f"User-agent: *\nDisallow: {start}{location}"
    return None if location == "/" else Protego.parse(rule)


def _matches(pattern: Protego | None, url: str) -> bool:
    return pattern is None or not pattern.can_fetch(url, AGENT)
