"""A step that exits, crashes, hangs or leaks costs its record, or stops the build with one line."""

import ctypes
import multiprocessing
import os
import sys
import time

import pytest
from PIL import Image

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import rows

MB = 2**20


def crash_beside_a_fork():
    multiprocessing.get_context("fork").Process(target=time.sleep, args=(30,)).start()
    os._exit(4)


FAULTS = {
    "SystemExit: 3 (test_custom_step_failures.py, line": lambda: sys.exit(3),
    "its process ended with status 0": lambda: os._exit(0),
    "its process ended with status 4": crash_beside_a_fork,
    "its process was ended by SIGSEGV": lambda: ctypes.string_at(0),
    "its process gave no answer in 3 s": lambda: time.sleep(600),
    "its process grew by more than 100 MB": lambda: [b"x" * 200 * MB, time.sleep(600)],
}


class Faulty(imgsum.GroupStep):
    max_memory_bytes = 100 * MB

    def __init__(self, fault):
        self.fault = fault
        self.max_record_seconds = 3 if "no answer" in fault else 60

    def process(self, group):
        if group.summary == "hats":
            FAULTS[self.fault]()


def build(small, out, *steps, workers=1):
    return imgsum.build(small / "crawl", out, scripted.settings(), steps=steps, workers=workers)


def failures(out, reason="step_failed"):
    return [row for row in rows(out, "audit") if row["reason"] == reason]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_record(small, built, fault):
    build(small, built, Faulty(fault), workers=2)
    assert {group["summary"] for group in rows(built, "groups")} == {"boots", "sofas"}
    (failure,) = failures(built)
    assert failure["url"] == "https://birch.example/hats"
    assert failure["detail"].startswith(f"faulty: {fault}")
    assert main(["verify", str(built)]) == 0


def test_a_slow_leak_costs_no_record(small, built):
    class Leaky(imgsum.PairStep):
        columns = {"pid": int}
        max_memory_bytes = 100 * MB
        held = []

        def process(self, pair):
            self.held.append(b"x" * 15 * MB)
            time.sleep(0.1)
            return {"pid": os.getpid()}

    build(small, built, Leaky())
    pairs = rows(built, "alt_text")
    assert len(pairs) == len(rows(small / "out", "alt_text"))
    assert len({pair["pid"] for pair in pairs}) > 1


def test_a_batch_that_crashes_costs_one_photo(small, built):
    faulty = rows(built, "alt_text")[0]

    class Batched(imgsum.PhotoStep):
        def process_batch(self, photos):
            return [os.abort() if p.sha256 == faulty["image_sha256"] else None for p in photos]

    build(small, built, Batched())
    assert {row["url"] for row in failures(built)} == {faulty["image_url"]}


@pytest.mark.parametrize(
    ("method", "fault", "line"),
    [
        ("process", lambda *_: os._exit(5), "status 5, on each of its first 3 records"),
        ("setup", lambda _: os._exit(5), "its process ended with status 5, in setup"),
        ("setup", lambda _: sys.exit("no key"), r"SystemExit: no key \(.*, line \d+\), in setup"),
    ],
)
def test_a_step_that_never_answers_stops_the_build(small, built, method, fault, line):
    step = type("Dead", (imgsum.PairStep,), {method: fault, "__module__": __name__})
    with pytest.raises(imgsum.ImgsumError, match=rf"^the step dead: .*{line}[^\n]*\Z"):
        build(small, built, step)


def test_a_model_is_loaded_once_however_many_cores_there_are(small, built):
    class Model(imgsum.PhotoStep):
        columns = {"pid": int}

        def setup(self):
            self.pid = os.getpid()

        def process(self, photo):
            return {"pid": self.pid}

    build(small, built, Model(), workers=4)
    assert len({pair["pid"] for pair in rows(built, "alt_text")}) == 1


class Limited(imgsum.GroupStep):
    reasons = {"unwanted": "it is not wanted"}
    unwanted = "boots"

    def process(self, group):
        return self.drop("unwanted") if group.summary == self.unwanted else None


def test_what_a_program_sets_on_the_class_reaches_the_step(small, built, monkeypatch):
    monkeypatch.setattr(Limited, "unwanted", "sofas")
    build(small, built, Limited)
    assert {group["summary"] for group in rows(built, "groups")} == {"boots", "hats"}


@pytest.mark.parametrize(
    ("size", "reason"), [((1, 1), "image_too_small"), ((900, 120), "image_too_narrow")]
)
def test_a_returned_photo_meets_the_photo_rules(small, built, size, reason):
    chosen = rows(built, "alt_text")[0]

    class Shrink(imgsum.PhotoStep):
        def process(self, photo):
            return Image.new("RGB", size) if photo.sha256 == chosen["image_sha256"] else None

    build(small, built, Shrink())
    dropped = failures(built, reason)
    assert {(row["kind"], row["url"]) for row in dropped} == {
        (kind, chosen["image_url"]) for kind in ("image", "pair")
    }
    assert dropped[0]["detail"].startswith("as the step shrink returned it")


def test_an_export_gives_the_message_and_the_line_but_no_folder(built, tmp_path):
    class Reads(imgsum.GroupStep):
        def process(self, group):
            if group.summary == "hats":
                (tmp_path / "my weights.bin").read_bytes()

    imgsum.export(built, tmp_path / "release", steps=[Reads()], workers=1)
    (failure,) = failures(tmp_path / "release")
    assert (
        "No such file or directory: 'my weights.bin' (test_custom_step_failures.py, line"
        in (failure["detail"])
    )


SCRIPT = """
import functools, imgsum

@functools.cache
def letters(text):
    return 1 + letters(text[1:]) if text else 0

class Counts(imgsum.GroupStep):
    columns = {"letters": int}

    @functools.cached_property
    def factor(self):
        return 2

    def process(self, group):
        print("counting", group.summary)
        return {"letters": self.factor * letters(group.summary)}
"""


def test_a_scripts_step_may_print_and_use_cached_functions(small, built):
    exec(SCRIPT, scope := {"__name__": "__main__"})
    build(small, built, scope["Counts"])
    found = {group["summary"]: group["letters"] for group in rows(built, "groups")}
    assert found == {"boots": 10, "hats": 8, "sofas": 10}
