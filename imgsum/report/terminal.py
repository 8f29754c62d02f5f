"""What `explain` and `verify` share as commands."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgsum.pipeline.failures import one_line_errors
from imgsum.pipeline.runner import choose_runner
from imgsum.schemas.errors import ImgsumError
from imgsum.storage import files


def harmless(line: str) -> str:
    """Web text can neither start a new line nor command the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


@contextmanager
def reading(folder: str, beam_options: Sequence[str]) -> Iterator[str]:
    """Gives the folder's path, with the file systems set up to read it."""
    try:
        with one_line_errors():
            choose_runner(beam_options, workers=1)
            files.check_input(folder)
            yield os.path.expanduser(folder).rstrip("/") or folder or "."
    except ImgsumError as error:
        raise type(error)(harmless(str(error))) from error
