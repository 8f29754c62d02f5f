"""`scan`, `build` and `export`, as the command runs them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from imgsum import recipe
from imgsum.pipeline import export as exporting
from imgsum.pipeline.run import Call, run
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.settings import Settings
from imgsum.storage.settings_file import checked, read_settings

PathLike = str | os.PathLike[str]
SettingsLike = Settings | Mapping[str, Any] | PathLike | None


def scan(
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    settings: SettingsLike = None,
    *,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    retry_failed: bool = False,
    overwrite: bool = False,
) -> Manifest:
    """Judge and summarize a crawl's pages into `out`/pages. No image is read.

    `settings` is a `Settings`, the same as a dict, or the path of a TOML file. `workers` is the
    number of cores for a local run, and `beam_options` are flags such as "--runner=FlinkRunner".
    `overwrite` lets the run replace a dataset that it does not continue. `retry_failed` tries
    transient failures again.
    """
    given = _paths(inputs), out, as_settings(settings), workers, beam_options
    return run(Call("scan", *given, retry_failed, overwrite=overwrite))


def build(
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    settings: SettingsLike = None,
    *,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    retry_failed: bool = False,
    steps: Sequence[Any] = (),
    overwrite: bool = False,
) -> Manifest:
    """Build the dataset in `out`, doing only what earlier runs there have not.

    The arguments are those of `scan`. `steps` are your own: each a `PageStep`, `PhotoStep`,
    `GroupStep`, `PairStep` or `ProductStep`.
    """
    chosen = as_settings(settings)
    own = steps if isinstance(steps, list | tuple) else [steps]
    given = _paths(inputs), out, chosen, workers, beam_options
    return run(Call("build", *given, retry_failed, own, overwrite))


def export(
    datasets: PathLike | Sequence[PathLike],
    out: PathLike,
    settings: SettingsLike = None,
    *,
    keep_groups: str | None = None,
    keep_pairs: str | None = None,
    keep_products: str | None = None,
    max_side: int | None = None,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    retry_failed: bool = False,
    steps: Sequence[Any] = (),
    overwrite: bool = False,
) -> Manifest:
    """Merge, filter, convert or restore finished datasets into a new one in `out`.

    `keep_groups`, `keep_pairs` and `keep_products` are SQL conditions on the columns, and
    `max_side` scales photos down. What `settings` does not set comes from the first dataset.
    """
    chosen = as_settings(settings)
    own = steps if isinstance(steps, list | tuple) else [steps]
    given = _paths(datasets), out, chosen, workers, beam_options
    call = Call("build", *given, retry_failed, own, overwrite)
    selection = exporting.Selection(keep_groups, keep_pairs, max_side, keep_products)
    return exporting.export(call, chosen.model_dump(exclude_unset=True), selection)


def as_settings(settings: SettingsLike) -> Settings:
    if isinstance(settings, recipe.Settings):
        return settings
    if isinstance(settings, str | os.PathLike):
        return read_settings(os.fspath(settings), recipe.Settings)
    return checked(dict(settings or {}), recipe.Settings, source="settings")


def _paths(inputs: PathLike | Sequence[PathLike]) -> list[str]:
    several = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [os.fspath(path) for path in several]
