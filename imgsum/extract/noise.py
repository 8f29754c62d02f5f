"""Keeps needless warnings of libraries, and credentials, off the user's terminal."""

import logging
import sys
import threading
import traceback
import warnings
from typing import Any

from imgsum.schemas.credentials import hide_in_log, without_credentials


def hush_libraries() -> None:
    """Call it only in imgsum's own processes, so that a user's program keeps its own logging."""
    warnings.filterwarnings("ignore", module="PIL")
    logging.getLogger().addFilter(_is_not_about_bigquery)
    # Beam logs each error of a step with its traceback, and then raises it.
    logging.getLogger("apache_beam.runners.common").setLevel(logging.CRITICAL)


def _is_not_about_bigquery(record: logging.LogRecord) -> bool:
    """Without its gcp extra, Beam warns on import that it lacks BigQuery, which is not used."""
    return not str(record.msg).startswith("apitools not found")


def hide_credentials() -> None:
    """Hides credentials in all logs and tracebacks. Call it only in the command's own process."""

    def record(*args: Any, **options: Any) -> logging.LogRecord:
        hide_in_log(made := logging.LogRecord(*args, **options))
        return made

    def report(error: BaseException | None) -> None:
        sys.stderr.write(without_credentials("".join(traceback.format_exception(error))))

    logging.setLogRecordFactory(record)
    sys.excepthook = lambda kind, error, trace: report(error)
    threading.excepthook = lambda raised: report(raised.exc_value)
