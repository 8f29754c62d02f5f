"""Reads the datasets that an export starts from. tasks/load.py reads each file."""

from functools import partial

from imgsum.engine.progress import Gauge
from imgsum.engine.tables import ReadUnits
from imgsum.engine.transform import MapUnits
from imgsum.schemas.drops import Drop
from imgsum.storage import files
from imgsum.storage.units import MARKER, Table
from imgsum.storage.work_tables import (
    HISTORY,
    LOADED_HISTORY,
    LOADED_PAGES,
    LOADED_SAMPLES,
    SAMPLES,
)
from imgsum.tasks.load import LOAD_VERSION, LOADED, SourceFile, load_file
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.history import Condense, HonourOptOuts, KeepNewest
from imgsum.transforms.common.step import Step

_SOURCE_FILES = Table("sources", SourceFile)


class LoadDatasets(Step):
    """Reads the datasets, applies the conditions, and drops what is outdated or opted out."""

    version = LOAD_VERSION
    reads = ("groups.min_images",)
    reasons = {
        Drop.FILTERED: "it does not meet the export's condition",
    }

    def run(self, flow: Flow) -> None:
        root, export = flow.root, flow.build.export
        assert export
        listed = flow.listed("sources", _SOURCE_FILES, export.files)
        units = flow.plan.keep(listed | MapUnits(partial(load_file, export.loading)))
        flow.expect("dataset files", len(export.files), units)
        flow.rows, flow.table = units | ReadUnits(root, LOADED_SAMPLES), SAMPLES
        pages = units | ReadUnits(root, LOADED_PAGES)
        history = units | ReadUnits(root, LOADED_HISTORY) | Condense()
        flow.write(HISTORY, history)
        merges = any(file.source for file in export.files)
        flow.take((flow.rows, pages, history) | KeepNewest(merges))
        if merges:
            flow.take((flow.rows, pages, history) | HonourOptOuts(self.settings.groups))

    def key(self, build: Build) -> object:
        return build.export and (build.export.files, build.export.loading)

    def gauge(self, build: Build) -> Gauge:
        folder = files.join(build.root, LOADED)
        return Gauge("files", None, lambda: len(files.listing(folder, suffix=MARKER)))
