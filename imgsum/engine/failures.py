"""Turns what a runner raises into the one line that names the cause."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from imgsum.engine.children import ChildDied
from imgsum.schemas.errors import DamagedWorkError, ImgsumError, UsageError

_STEP = re.compile(r" \[while running '.*", re.DOTALL)
# A remote worker's error arrives as the text of its traceback.
_OURS = re.compile(r"\b(ImgsumError|UsageError|DamagedWorkError): (.+)")
_KINDS = {kind.__name__: kind for kind in (ImgsumError, UsageError, DamagedWorkError)}
_OS_ERROR = re.compile(r"\[Errno (\d+)\] ([^\[\n]+)")
_RAISED = re.compile(r"^[\w.]+(?:Error|Exception): .+", re.MULTILINE)
_JOB_FAILED = re.compile(
    r"(?:Pipeline \S+ failed in state|Dataflow pipeline failed\. State:) (\w+)"
)
_SERVICE_CLIENTS = ("google.api_core.", "google.auth.", "grpc")
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_RESUME = "the same command resumes the job"


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Rewrites known kinds of error as one line. Any other is a bug, and keeps its traceback."""
    try:
        yield
    except ChildDied as error:
        raise ImgsumError(f"{error}; {_RESUME}") from error
    except ImgsumError as error:
        raise type(error)(_STEP.sub("", str(error))) from error
    except Exception as error:
        if str(error).startswith("KeyboardInterrupt [while running"):  # as Beam wraps a Ctrl-C
            raise KeyboardInterrupt from None
        if explained := _explained(error):
            raise explained from error
        raise


def _explained(error: Exception) -> ImgsumError | None:
    text = str(error)
    if type(error).__module__.startswith(_SERVICE_CLIENTS):
        cause = error.details() if isinstance(error, grpc.Call) else text
        return ImgsumError(f"a call to the runner's service failed: {' '.join(str(cause).split())}")
    failed = _JOB_FAILED.match(text)
    if not failed and not isinstance(error, OSError | RuntimeError):
        return None
    if ours := _OURS.findall(text):
        kind, message = ours[-1]
        return _KINDS[kind](_STEP.sub("", message))
    if system := _OS_ERROR.search(text):
        advice = f"free some space, and {_RESUME}" if int(system[1]) in _NO_ROOM else _RESUME
        return ImgsumError(f"{system[2].strip()}; {advice}")
    if isinstance(error, OSError):
        return ImgsumError(_STEP.sub("", text).splitlines()[0])
    if failed:
        cause = _STEP.sub("", [text.strip().splitlines()[-1], *_RAISED.findall(text)][-1])
        return ImgsumError(f"the runner's job ended as {failed[1]} ({cause[:300]}); {_RESUME}")
    return None
