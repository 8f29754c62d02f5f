"""Every pattern of imgsum.extract takes linear time. Hyperscan's do so by construction."""

import importlib
import pkgutil
import random
import re
import time
from collections import deque

import pytest

import imgsum.extract
from imgsum.extract.html.embedded_json import values_in

SHORT, LONG = 500, 8000
# Linear time grows 16 times, and quadratic time 256 times. Shorter times than this are noise.
MOST_GROWTH, NOISE_SECONDS = 64, 0.01
ALWAYS_TRIED = [" ", "-", "1", "a", ",", "<", '"', "/", "1,", "a ", "é"]
# These are only tried at the start of a text.
ANCHORED = {
    "signs._HOME_PATH",
    "photo_urls._LOOKS_LIKE_URL",
    "photos._PIXELS",
    "product_heading._TITLE_ENDING",
    "structured._RELATIVE_PHOTO",
    "views._NUMBERED_FOLDER",
    "views._SIZE_FOLDER",
}
NO_WEB_TEXT = {"jpeg._LEFT_OVER"}  # It reads the decoder's own messages.


def patterns():
    found = {}
    for module in pkgutil.walk_packages(imgsum.extract.__path__, "imgsum.extract."):
        for name, value in vars(importlib.import_module(module.name)).items():
            if isinstance(value, re.Pattern):
                found[f"{module.name.rpartition('.')[2]}.{name}"] = value
    return {name: pattern for name, pattern in found.items() if name not in NO_WEB_TEXT}


def repeated_texts(source):
    """Seeded pairs of a start and a part to repeat, from the words and signs of a pattern."""
    pieces = sorted({*re.findall(r"[a-zA-Z]{2,}|[^\w\\]", source), *ALWAYS_TRIED})
    chance = random.Random(source)
    yield from (("", piece) for piece in pieces)
    for _ in range(60):
        yield tuple("".join(chance.choices(pieces, k=chance.randint(n, 3))) for n in (0, 1))


def seconds(work, text):
    start = time.thread_time()
    work(text)
    return time.thread_time() - start


def slow_texts(work, source):
    """The first text on which the time grows too fast, three times running."""
    for start, part in repeated_texts(source):
        short, long = (f"{start}{part * (size // len(part))}\0" for size in (SHORT, LONG))
        if all(
            (spent := seconds(work, long)) > NOISE_SECONDS
            and spent > MOST_GROWTH * seconds(work, short)
            for _ in range(3)
        ):
            return [(start, part)]
    return []


def searching(pattern, anchored=False):
    def work(text):
        text = text.encode() if isinstance(pattern.pattern, bytes) else text
        return pattern.match(text) if anchored else deque(pattern.finditer(text), 0)

    return work


@pytest.mark.parametrize(("name", "pattern"), patterns().items(), ids=patterns())
def test_a_pattern_is_linear(name, pattern):
    source = pattern.pattern if isinstance(pattern.pattern, str) else pattern.pattern.decode()
    assert slow_texts(searching(pattern, name in ANCHORED), source) == []


def test_looking_for_json_is_linear():
    assert slow_texts(lambda text: list(values_in(text)), '{"aa":[ ( = undefined') == []


def test_a_quadratic_pattern_is_noticed():
    assert slow_texts(searching(re.compile(r"\s+x")), " ") != []
