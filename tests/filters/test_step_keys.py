import pytest

from imgsum.filters.step_keys import step_key

SCRIPT = """
import argparse, dataclasses, functools, logging, re
import imgsum

BAD, LIMITS, ARGS = {"ash", "bay"}, {"most": 11}, argparse.Namespace(least=12)
WORDS, SEEN, log = ["elm"], [], logging.getLogger("x")

@dataclasses.dataclass
class Options:
    share: float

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


@pytest.mark.parametrize("value", ["bay", "elm", "red", "0.5", "a+", *map(str, range(11, 18))])
def test_any_value_that_the_step_reads_changes_its_key(value):
    assert key(SCRIPT.replace(value, value + "1")) != key(SCRIPT)


def test_a_comment_or_a_log_does_not():
    assert key(SCRIPT.replace("# a comment", "").replace('["elm"], []', '["elm"], [1]')) == key(
        SCRIPT
    )
