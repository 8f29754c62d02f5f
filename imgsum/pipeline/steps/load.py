"""From published datasets back to samples: the steps that only an export has."""

from collections.abc import Sequence
from functools import partial

from imgsum.engine.cache import AnnotatedEach
from imgsum.engine.progress import Gauge
from imgsum.engine.tables import ReadUnits
from imgsum.engine.transform import MapUnits
from imgsum.pipeline.step import Flow, Step, step
from imgsum.pipeline.steps.photos import parts_probed, with_probes
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.storage import files
from imgsum.storage.units import MARKER, Table
from imgsum.storage.work_tables import (
    HISTORY,
    LOADED_HISTORY,
    LOADED_PAGES,
    LOADED_SAMPLES,
    SAMPLES,
)
from imgsum.tasks.load import LOAD_VERSION, LOADED, Loading, SourceFile, load_file
from imgsum.tasks.probe import PROBE_SETTINGS, PROBE_VERSION
from imgsum.transforms.history import Condense, HonourOptOuts, KeepNewest
from imgsum.transforms.outcomes import ApplyRule
from imgsum.transforms.own_steps import photos_after
from imgsum.transforms.restore import (
    RESIZE_VERSION,
    ResizeCache,
    resize_requests,
    restored,
)

_SOURCE_FILES = Table("sources", SourceFile)


def loader(sources: Sequence[SourceFile], loading: Loading) -> Step:
    folder = files.join(loading.root, LOADED)

    @step(
        version=LOAD_VERSION,
        reasons=[
            Drop.FILTERED,
            Drop.SUPERSEDED,
            Drop.OPTED_OUT,
            Drop.GROUP_DROPPED,
            Drop.TOO_FEW_IMAGES,
        ],
        prepare=lambda build: digest(sources, loading),
        gauge=lambda build: Gauge("files", None, lambda: len(files.listing(folder, suffix=MARKER))),
    )
    def load(flow: Flow) -> None:
        """Reads the datasets, applies the conditions, and drops what is outdated or opted out."""
        root = flow.root
        units = flow.plan.keep(
            flow.listed("sources", _SOURCE_FILES, sources) | MapUnits(partial(load_file, loading))
        )
        flow.expect("dataset files", len(sources), units)
        flow.rows, flow.table = units | ReadUnits(root, LOADED_SAMPLES), SAMPLES
        pages = units | ReadUnits(root, LOADED_PAGES)
        history = units | ReadUnits(root, LOADED_HISTORY) | Condense()
        flow.plan.write(HISTORY, history)
        merges = any(file.source for file in sources)
        flow.apply("Newest", KeepNewest(merges), pages, history)
        if merges:
            flow.apply("OptOuts", HonourOptOuts(flow.settings.groups), pages, history)

    return load


@step(
    version=PROBE_VERSION,
    settings=[*PROBE_SETTINGS, "groups.min_images"],
    reasons=[Drop.PHOTO_CHANGED, Drop.NOT_IN_CRAWL, Drop.OPTED_OUT, Drop.TOO_FEW_IMAGES],
    gauge=parts_probed,
)
def restore(flow: Flow) -> None:
    """Gives each row its downloaded photos, where they still have the published hashes."""
    limits = flow.settings.groups
    flow.take(with_probes(flow) | "Restore" >> ApplyRule(lambda j: restored(j[0], j[1], limits)))


def resizer(max_side: int | None, exact: bool) -> Step:
    @step(
        version=RESIZE_VERSION,
        settings=["groups.min_images"],
        reasons=[Drop.PHOTO_CHANGED, Drop.IMAGE_BROKEN, Drop.OPTED_OUT],
        prepare=lambda build: (max_side, exact),
    )
    def resize(flow: Flow) -> None:
        """Strips the photos, and brings them to their published size or the one that is asked."""
        cache, limits = ResizeCache(flow.root, max_side, exact), flow.settings.groups
        flow.take(
            flow.rows
            | "Resize" >> AnnotatedEach(cache, resize_requests)
            | "Resized" >> ApplyRule(lambda joined: photos_after(joined[0], joined[1], limits))
        )

    return resize
