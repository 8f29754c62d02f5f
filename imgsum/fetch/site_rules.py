"""What a site's robots.txt and /.well-known/tdmrep.json permit."""

import json
import math
import re

from protego import Protego

from imgsum.filters.opt_out import AGENT

MAX_BYTES = 512 << 10
"""RFC 9309 asks that at least 500 KiB be read."""

_MOST_RESERVATIONS = 1000
_AGENT_LINE = re.compile(r"^[ \t]*user-agent[ \t]*:[ \t]*([\w-]+)[^\r\n]*", re.I | re.M)


class Robots:
    def __init__(self, body: bytes) -> None:
        text = body.decode("utf-8-sig", errors="replace")
        self._rules = Protego.parse(_AGENT_LINE.sub(_ours_or_other, text))
        delay = self._rules.crawl_delay(AGENT) or 0.0
        self.crawl_delay = max(0.0, delay) if math.isfinite(delay) else 0.0

    def allows(self, url: str) -> bool:
        return bool(self._rules.can_fetch(url, AGENT))


class Reservations:
    """TDMRep's rules: locations are patterns as in robots.txt, and the first match decides."""

    def __init__(self, body: bytes) -> None:
        try:
            rules = json.loads(body)
        except (ValueError, RecursionError):  # many sites answer any path with a page
            rules = []
        self._rules = [
            (_pattern(rule["location"]), rule.get("tdm-reservation") in (1, "1"))
            for rule in (rules if isinstance(rules, list) else [rules])[:_MOST_RESERVATIONS]
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        ]

    def reserves(self, url: str) -> bool:
        return next((reserved for found, reserved in self._rules if not found.allows(url)), False)


def _ours_or_other(line: re.Match[str]) -> str:
    """Protego would take `img` for us, and `imgsum/1.0` for someone else."""
    return f"User-agent: {AGENT if line[1].lower() == AGENT else 'other'}"


def _pattern(location: str) -> Robots:
    location = re.sub(r"\s", "%20", location.strip())
    start = "" if location.startswith(("/", "*")) else "/"
    return Robots(f"User-agent: *\nDisallow: {start}{location}".encode(errors="replace"))
