"""A child process that runs calls for its parent, one at a time.

Unlike multiprocessing's, it does not import the user's main script, starts no resource tracker,
can be killed alone, and does not outlive its parent.
"""

import errno
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import IO, Any, NoReturn, TypeVar

import cloudpickle
import psutil

from imgsum.engine.garbage import collect_less_often, importing, keep_freed_memory
from imgsum.extract.noise import hush_libraries
from imgsum.schemas.errors import ImgsumError
from imgsum.storage.options import StorageOptions

T = TypeVar("T")

_SHARED_BYTES = 64
_START = f"import sys; sys.path[:] = sys.argv[5:]; import {__name__} as m; m.serve(*sys.argv[1:5])"
# Starts each message, since a start-up hook may have printed to the pipe before.
_GREETING = b"imgsum message\n"
# A terminal or scheduler sends these to every process. Only the parent acts on them, by ending its
# children.
_PARENTS_SIGNALS = {signal.SIGINT, signal.SIGTERM}

_shared: mmap.mmap | None = None


class ChildDied(ImgsumError):  # noqa: N818
    """The process ended in the middle of a call."""

    def __init__(self, how: str) -> None:
        super().__init__(how)
        self.how = how

    def __str__(self) -> str:
        return f"a worker process {self.how}"


class ChildTracebackError(Exception):
    """Set as the cause of an error from a child, to show where it was raised."""


class Child:
    """Starts at once, and imports the module `preload` while the parent goes on."""

    def __init__(self, preload: str = "") -> None:
        self.closed = False
        self._calling = threading.Lock()
        self._held = ExitStack()
        options: dict[str, Any] = {}
        with ExitStack() as passed:
            if sys.platform == "win32":
                memory, lifeline = uuid.uuid4().hex, ""
                self.shared = mmap.mmap(-1, _SHARED_BYTES, tagname=memory)
                options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
            else:
                file = passed.enter_context(tempfile.TemporaryFile(buffering=0))
                file.write(bytes(_SHARED_BYTES))
                self.shared = mmap.mmap(file.fileno(), _SHARED_BYTES)
                theirs, ours = os.pipe()
                passed.callback(os.close, theirs)
                self._held.callback(os.close, ours)
                memory, lifeline = str(file.fileno()), str(theirs)
                options["pass_fds"] = file.fileno(), theirs
                passed.enter_context(_signals_blocked())
            arguments = [str(os.getpid()), memory, lifeline, preload, *map(str, sys.path)]
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                **options,
            )
        assert self._process.stdin and self._process.stdout
        self._requests = self._held.enter_context(self._process.stdin)
        self._replies = self._held.enter_context(self._process.stdout)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """Calls `function` in the child, with this process's working directory, environment, import
        path and storage options."""
        call = cloudpickle.dumps((StorageOptions.current(), function, args))
        request = pickle.dumps((os.getcwd(), dict(os.environ), sys.path, call))
        try:
            with self._calling:
                if self.closed:
                    raise EOFError
                _send(self._requests, request)
                reply = _receive(self._replies)
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):  # Its pipes close a moment before it ends.
                self._process.wait(10)
            self.close()
            raise ChildDied(_how_it_ended(self._process.returncode)) from None
        except BaseException:
            self.close()
            raise
        result: T
        result, error, where = pickle.loads(reply)
        if error is not None:
            raise error from ChildTracebackError(where)
        return result

    def close(self) -> None:
        """Kills the child and its descendants, from any thread. A running call raises ChildDied."""
        self.closed = True
        for started in self._descendants():
            with suppress(psutil.Error):
                started.kill()
        self._process.kill()
        self._process.wait()
        with self._calling, suppress(OSError):
            self._held.close()

    def _descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self.is_alive:  # A dead child's id may have been reused.
                return psutil.Process(self._process.pid).children(recursive=True)
        return []


def shared_memory() -> mmap.mmap:
    """In a child: the few bytes that its parent sees as `Child.shared`."""
    assert _shared is not None
    return _shared


def serve(parent: str, memory: str, lifeline: str, preload: str) -> NoReturn:
    """The child's main function."""
    global _shared
    _disregard_signals()
    if sys.platform == "win32":
        _shared = mmap.mmap(-1, _SHARED_BYTES, tagname=memory)
    else:
        _shared = mmap.mmap(int(memory), _SHARED_BYTES)
    _die_with(int(parent), lifeline)
    # What the work prints or reads must not touch the pipes.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # A fork that kept the pipe open would hide this process's death.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    os.dup2(2, 1)
    collect_less_often()
    keep_freed_memory()
    hush_libraries()
    if preload:
        # A call that needs the module will raise the error again.
        with importing(), suppress(Exception):
            import_module(preload)
    with suppress(EOFError, BrokenPipeError):
        while True:
            reply = _run(_receive(requests))
            sys.stdout.flush()
            _send(replies, reply)
    os._exit(0)


def _disregard_signals() -> None:
    """Ignores the parent's signals with an empty handler. SIG_IGN or a blocked signal would be
    inherited by any program that this process starts, which then could not be stopped."""

    def handle(handler: Any) -> None:
        for number in _PARENTS_SIGNALS:
            signal.signal(number, handler)

    handle(lambda *_: None)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _PARENTS_SIGNALS)
        os.register_at_fork(after_in_child=lambda: handle(signal.SIG_DFL))


def _run(request: bytes) -> bytes:
    try:
        folder, environment, sys.path[:], call = pickle.loads(request)
        os.chdir(folder)
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        options, function, args = pickle.loads(call)
        with options.applied():
            return bytes(cloudpickle.dumps((function(*args), None, "")))
    except BaseException as error:  # noqa: BLE001 - the parent raises it
        return bytes(cloudpickle.dumps((None, _portable(error), "\n" + traceback.format_exc())))


def _portable(error: BaseException) -> BaseException:
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:  # noqa: BLE001 - such as one that holds a socket
        kind = OSError if isinstance(error, OSError) else RuntimeError
        return kind(f"{type(error).__name__}: {error}")
    return error


def _die_with(parent: int, lifeline: str) -> None:
    def wait_for_parent() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=wait_for_parent, daemon=True).start()
    if sys.platform == "linux":
        import fcntl

        # The thread above cannot run while C code holds the GIL. So the kernel is also asked to
        # send a fatal SIGIO when the parent's end of this pipe closes.
        fcntl.fcntl(int(lifeline), fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(int(lifeline), fcntl.F_SETFL, os.O_ASYNC)


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Blocks the signals, so that a new child inherits the block until it can ignore them."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _PARENTS_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(_GREETING + len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    while not (line := pipe.readline()).endswith(_GREETING):
        if not line:
            raise EOFError
    size = int.from_bytes(pipe.read(8))
    message = pipe.read(size)
    if not message or len(message) < size:
        raise EOFError
    return message


def _how_it_ended(status: int) -> str:
    if status == errno.ENOMEM:
        return "ran out of memory"
    if status >= 0:
        return f"ended with status {status}"
    name = next((s.name for s in signal.Signals if s == -status), f"signal {-status}")
    hint = ", as when memory runs out" if name == "SIGKILL" else ""
    return f"was ended by {name}{hint}"
