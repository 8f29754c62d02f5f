import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from imgsum.engine.children import Child, ChildDied
from imgsum.engine.guard import Watch, guarded, prestart, stop_children
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.records import RecordLimits
from imgsum.storage.options import StorageOptions

LIMITS = RecordLimits(max_memory_bytes=100 << 20, max_cpu_seconds=0.5)


@pytest.fixture(autouse=True)
def no_children_left():
    yield
    stop_children()


def unit(*records):
    """Work whose records are lines of Python. It is made here so that it is pickled by value."""

    def work(watch):
        outcomes = []
        for number, record in enumerate(records):
            if not (why := watch.refusal(number)):
                with watch.record(number):
                    exec(record, {"os": os, "re": re, "time": time, "ctypes": ctypes})
            outcomes.append(why)
        return outcomes

    return work


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_bad_record_is_named_with_its_cause_and_the_others_are_read():
    outcomes = {
        "pass": None,
        "ctypes.string_at(0)": "its process was ended by SIGSEGV",
        "os.abort()": "its process was ended by SIGABRT",
        "os.kill(os.getpid(), 9)": "its process was ended by SIGKILL, as when memory runs out",
        "bytearray(1 << 60)": "its process ran out of memory",
        "re.match('(a+)+$', 'a' * 99 + 'b')": "it took more than 0.5 s of CPU time",
        "1 + 1": None,
    }
    assert guarded(unit(*outcomes), limits=LIMITS) == list(outcomes.values())


def test_a_record_that_swells_is_stopped():
    swell = "held = [(b'x' * (10 << 20), time.sleep(0.02)) for _ in range(50)]; time.sleep(60)"
    limits = RecordLimits(max_memory_bytes=100 << 20)
    assert guarded(unit(swell, "pass"), limits=limits) == [
        "it took more than 100 MB of memory",
        None,
    ]


def test_waiting_and_the_sum_of_many_records_are_held_against_none():
    spin = "end = time.process_time() + 0.1\nwhile time.process_time() < end: pass"
    assert guarded(unit("time.sleep(1)", *[spin] * 8), limits=LIMITS) == [None] * 9


def test_a_record_is_not_blamed_for_one_kill_from_outside(tmp_path):
    once = f"if not os.listdir({str(tmp_path)!r}): os.mkdir({str(tmp_path / 'x')!r}); os.abort()"
    assert guarded(unit("pass", once), limits=LIMITS) == [None, None]


def test_deaths_outside_any_record_end_the_job_with_one_line():
    with pytest.raises(ImgsumError, match=r"^a worker process ended with status 3$"):
        guarded(lambda watch: os._exit(3), limits=LIMITS)


def test_errors_pass_through_and_the_child_is_used_again():
    def fail(error, watch):
        with watch.record("a"):
            raise error()

    def holds_a_file():
        return OSError("no route", open(os.devnull, "wb"))

    first = guarded(lambda watch: os.getpid(), limits=LIMITS)
    with pytest.raises(UsageError, match="wrong") as caught:
        guarded(fail, lambda: UsageError("wrong"), limits=LIMITS)
    assert "in fail" in str(caught.value.__cause__)
    with pytest.raises(OSError, match="no route"):
        guarded(fail, holds_a_file, limits=LIMITS)
    assert guarded(lambda watch: os.getpid(), limits=LIMITS) == first != os.getpid()


def test_a_used_child_follows_its_callers_surroundings(tmp_path, monkeypatch):
    def surroundings(watch):
        print("this must not reach the pipe", flush=True)
        return os.getcwd(), os.environ.get("IMGSUM_TEST"), StorageOptions.current()

    monkeypatch.setenv("IMGSUM_TEST", "1")
    assert guarded(surroundings, limits=LIMITS)[1] == "1"
    monkeypatch.delenv("IMGSUM_TEST")
    monkeypatch.chdir(tmp_path)
    options = StorageOptions.from_flags(["--s3_endpoint_url=http://127.0.0.1:1"])
    with options.applied():
        assert guarded(surroundings, limits=LIMITS) == (str(tmp_path), None, options)


def test_threads_get_a_child_each_and_a_job_stops_only_its_own(tmp_path):
    def work(name, watch):
        (tmp_path / name).touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.02)
        return name

    with ThreadPoolExecutor(2) as threads:
        a, b = (threads.submit(guarded, work, name, limits=LIMITS, owner=name) for name in "ab")
        wait_until(lambda: len(os.listdir(tmp_path)) == 2)
        stop_children("a")
        (tmp_path / "go").touch()
        assert (str(a.exception()), b.result()) == ("the job was stopped", "b")


def test_a_child_started_early_has_its_module_and_no_heavy_one():
    prestart("colorsys")
    modules = guarded(lambda watch: set(sys.modules), limits=LIMITS)
    assert "colorsys" in modules and not {"apache_beam", "torch"} & modules


def test_a_closed_child_refuses_calls():
    child = Child()
    assert child.call(bytes, 5_000_000) == bytes(5_000_000)
    child.close()
    with pytest.raises(ChildDied):
        child.call(int)


def test_work_can_run_in_place():
    assert unit("pass")(Watch()) == [None]


# It has no __main__ guard, as users' scripts often do not.
SCRIPT = """
import os, re, signal, sys, time
from imgsum.engine.guard import guarded
from imgsum.schemas.settings.records import RecordLimits

def work(watch):
    print(os.getpid(), file=sys.stderr, flush=True)
    re.match("(a+)+$", TEXT)

TEXT = sys.argv[1]
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background ignores it
try:
    guarded(work, limits=RecordLimits())
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize(("ending", "status"), [(None, 0), ("SIGINT", 130), ("SIGKILL", -9)])
def test_a_child_ends_silently_with_its_parent_even_inside_c_code(tmp_path, ending, status):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", "a" * 99 + "b" if ending else "a"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as parent:
        child = psutil.Process(int(parent.stderr.readline())) if ending else None
        if ending == "SIGINT":
            os.killpg(parent.pid, signal.SIGINT)
        elif ending:
            parent.kill()
        try:
            assert parent.wait(60) == status
            wait_until(lambda: not child or has_ended(child.pid))
        finally:
            if child and child.is_running():
                child.kill()
        assert re.fullmatch(rb"(\d+\n)?", parent.stderr.read())


def test_a_prestarted_child_is_ready_to_scan_without_beam_or_torch():
    with closing(Child("imgsum.tasks.preload")) as child:
        loaded = child.call(eval, "list(__import__('sys').modules)")
    assert "imgsum.tasks.preload" in loaded
    assert {"apache_beam", "torch"}.isdisjoint(loaded)
