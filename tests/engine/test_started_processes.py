"""Programs that a user's step starts in its child process can be stopped, and end with it."""

import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from imgsum.engine.children import Child

SLEEPS = [sys.executable, "-c", "import time; time.sleep(60)"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
def test_a_started_program_obeys_terminate():
    def start_and_stop():
        program = subprocess.Popen(SLEEPS)
        program.terminate()
        return program.wait(20)

    with closing(Child()) as child:
        assert child.call(start_and_stop) == -signal.SIGTERM


def test_a_started_program_ends_with_the_child():
    with closing(Child()) as child:
        program = psutil.Process(child.call(lambda: subprocess.Popen(SLEEPS).pid))
    _, alive = psutil.wait_procs([program], timeout=3)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
