"""No pattern that reads web text may take more than linear time.

The texts are long enough that a quadratic pattern takes many times the allowance, and the clock is
this thread's own, so a busy machine changes nothing.
"""

import importlib
import pkgutil
import random
import re
import time
from pathlib import Path

import pytest
import regex

import imgsum.filters.text as package
from imgsum.filters.text import profanity

SIGNS = [*"-_.,/'\"“‘(<>#$%&+: \n1aAsé", "\u0301"]
PATTERN = re.Pattern | regex.Pattern
SHORT, LONG = 2_000, 16_000


def patterns():
    found = {f"profanity.{name}": profanity._pattern(name) for name in ("profane", "innocent")}
    for info in pkgutil.iter_modules(package.__path__):
        values = vars(importlib.import_module(f"{package.__name__}.{info.name}"))
        found |= {f"{info.name}.{k}": v for k, v in values.items() if isinstance(v, PATTERN)}
    return found


def seconds(pattern, text):
    start = time.thread_time()
    for _ in pattern.finditer(text):
        pass
    return time.thread_time() - start


def slow_texts(pattern):
    """Runs of each sign, and of seeded mixes of signs with the pattern's own words."""
    rng = random.Random(0)
    own = re.findall(r"[a-zA-Z]{2,}", pattern.pattern) or ["ab"]
    units = [*SIGNS, *(f"{a}{b}" for a in "1aA" for b in "-.,' "), "<a", ' "A', "a.A"]
    units += ["".join(rng.choices([*SIGNS, *rng.choices(own, k=8)], k=3)) for _ in range(25)]
    for unit in units:
        start = rng.choice(["", "", f"{rng.choice(own)} "])
        short, long = (f"{start}{unit * (size // len(unit))} \0" for size in (SHORT, LONG))
        if (first := seconds(pattern, short)) < 0.002:
            continue
        first = min(first, seconds(pattern, short), seconds(pattern, short))
        if all(seconds(pattern, long) > max(0.05, 3 * first * LONG / SHORT) for _ in range(3)):
            yield start, unit


@pytest.mark.parametrize("pattern", patterns().values(), ids=patterns())
def test_a_pattern_takes_linear_time(pattern):
    assert next(slow_texts(pattern), None) is None


def test_a_quadratic_pattern_is_caught():
    assert next(slow_texts(re.compile(r"[-_]+x")), None)


def test_every_pattern_is_compiled_where_that_test_finds_it():
    inline = re.compile(r"\bre\.(?:search|match|fullmatch|findall|finditer|subn?|split)\(")
    sources = Path(package.__path__[0]).glob("*.py")
    assert [path.name for path in sources if inline.search(path.read_text("utf-8"))] == []
