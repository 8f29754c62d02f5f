"""Keeps libraries' remarks on strangers' files, and credentials, off the user's terminal."""

import logging
import sys
import threading
import traceback
import warnings
from typing import Any

from imgsum.schemas.credentials import hide_in_log, without_credentials


def hush_libraries() -> None:
    """For processes that imgsum owns: a program that imports it keeps its own filters."""
    warnings.filterwarnings("ignore", module="PIL")


def hide_credentials() -> None:
    """In every library's log, and in the traceback of a bug. Only for the command's process."""

    def record(*args: Any, **options: Any) -> logging.LogRecord:
        hide_in_log(made := logging.LogRecord(*args, **options))
        return made

    def report(error: BaseException | None) -> None:
        sys.stderr.write(without_credentials("".join(traceback.format_exception(error))))

    logging.setLogRecordFactory(record)
    sys.excepthook = lambda kind, error, trace: report(error)
    threading.excepthook = lambda raised: report(raised.exc_value)
