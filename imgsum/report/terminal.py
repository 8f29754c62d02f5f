"""What `explain` and `verify` share as commands."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgsum.engine.failures import one_line_errors
from imgsum.engine.runners import choose_runner
from imgsum.storage import files
from imgsum.storage.options import StorageOptions


@contextmanager
def reading(folder: str, beam_options: Sequence[str]) -> Iterator[str]:
    """Gives the folder's path, with the file systems set up to read it."""
    with one_line_errors(), StorageOptions.from_flags(beam_options).applied():
        choose_runner(beam_options, workers=1)
        files.check_input(folder)
        yield os.path.expanduser(folder).rstrip("/") or folder or "."
