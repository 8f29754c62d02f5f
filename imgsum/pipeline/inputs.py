"""The parts of archives that a build reads."""

from collections.abc import Sequence

from imgsum.archives.inputs import find_parts
from imgsum.fetch.units import FETCHED
from imgsum.pipeline.step import Build
from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import UsageError
from imgsum.storage import files


def input_parts(inputs: Sequence[str], build: Build) -> list[Part]:
    if not inputs:
        raise UsageError("no input was given")
    parts = find_parts(inputs, build.settings.input)
    # An input folder may hold the output folder, and so its downloads.
    return [p for p in parts if not p.path.startswith(files.join(build.root, FETCHED, ""))] or parts
