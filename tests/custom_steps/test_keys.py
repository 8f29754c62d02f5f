import os
import subprocess
import sys

import pytest

from imgsum.custom_steps.keys import step_key

SCRIPT = """
import argparse, collections, dataclasses, functools, logging, re
import imgsum, pydantic

BAD, LIMITS, ARGS = {"ash", "bay"}, {"most": 11}, argparse.Namespace(least=12)
WORDS, SEEN, log = ["elm"], [], logging.getLogger("x")

@dataclasses.dataclass
class Options:
    share: float
    kinds: frozenset = frozenset("abcdef")

class Model(pydantic.BaseModel):
    most: int = 18

class Helper:
    def size(self):
        return 13

@functools.cache
def cached():
    return 14

class Step(imgsum.GroupStep):
    colours = ["red"]

    def __init__(self):
        self.options, self.rule = Options(0.5), lambda: 15
        self.model = Model()
        self.index = collections.defaultdict(list, dict.fromkeys(set("abcdef")))

    @property
    def side(self):
        return 17

    def process(self, group, *, scale=16):
        SEEN.append(log)  # a comment
        return [(BAD, LIMITS, ARGS, WORDS, cached(), Helper().size()) for _ in re.split("a+", "")]
"""


def key(script):
    exec(compile(script, "<steps>", "exec"), scope := {"__name__": "__main__"})
    return step_key(scope["Step"]())


@pytest.mark.parametrize("value", ["bay", "elm", "red", "0.5", "a+", *map(str, range(11, 19))])
def test_any_value_that_the_step_reads_changes_its_key(value):
    assert key(SCRIPT.replace(value, value + "1")) != key(SCRIPT)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Decimal('1.5')", "Decimal('2.5')"),
        ("date(2026, 1, 1)", "date(2026, 1, 2)"),
        ("np.zeros(5000)", "np.eye(1, 5000, 2500)[0]"),
        ("re.compile('a')", "re.compile('a', re.I)"),
        ("partial(round, ndigits=1)", "partial(round, ndigits=2)"),
        ("OrderedDict(a=1)", "OrderedDict(a=2)"),
        ("SimpleNamespace(most=Fraction(1, 2))", "SimpleNamespace(most=Fraction(1, 3))"),
        ("MappingProxyType({'a': 1})", "MappingProxyType({'a': 2})"),
        ("{'a': 1}.keys()", "{'b': 1}.keys()"),
        ("torch.ones(3)", "torch.zeros(3)"),
    ],
)
@pytest.mark.parametrize("place", ["GLOBAL", "of_class", "self.own"])
def test_a_value_of_any_type_counts_wherever_it_is_kept(place, before, after):
    def key_with(value):
        values = {"GLOBAL": 0, "of_class": 0, "self.own": 0} | {place: value}
        return key(VALUES.format(*values.values()))

    assert key_with(before) == key_with(before) != key_with(after)


VALUES = """
import re, imgsum, numpy as np, torch
from collections import OrderedDict
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import partial
from types import MappingProxyType, SimpleNamespace

GLOBAL = {}

class Step(imgsum.GroupStep):
    of_class = {}

    def __init__(self):
        self.own = {}

    def process(self, group):
        return GLOBAL
"""


def test_a_file_has_one_key_in_every_process_until_it_is_edited(tmp_path):
    def key_of(source, seed):
        (script := tmp_path / "steps.py").write_text(source + PRINTS_KEY)
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, script], env=environment)

    assert key_of(SCRIPT, "1") == key_of(SCRIPT, "2") != key_of(SCRIPT + "UNREAD = 1", "1")


PRINTS_KEY = """
from imgsum.custom_steps.keys import step_key
print(step_key(Step()))
"""
