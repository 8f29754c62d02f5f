"""Reads and writes a folder's manifest.json."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from imgsum.schemas.errors import UsageError
from imgsum.schemas.manifest import FORMAT_VERSION, Manifest
from imgsum.schemas.settings import Settings
from imgsum.storage import files
from imgsum.storage.tables import table_files

M = TypeVar("M", bound=BaseModel)

NAME = "manifest.json"
# The keys that each format added. A missing one is an error, since its default could hide lost
# data.
_REQUIRED_KEYS = {
    1: """tool_version command fingerprint settings models embedding inputs damaged_inputs format
        counts images_in_crawl shards""",
    2: "sources files steps photos_replaced signals added_columns",
    3: "columns fit_version",
}


def find_manifest(folder: str, known: type[Settings] = Settings) -> Manifest | None:
    """The manifest of a finished scan or build, or None when the folder holds none.

    The `known` settings are validated. A caller that reads a step's own section passes
    `recipe.Settings`, which this layer cannot import.
    """
    path = files.join(folder, NAME)
    if not files.exists(path):
        return None
    try:
        stored = json.loads(files.read(path))
        if stored["tool"] != "imgsum":
            raise ValueError
        newer = stored["format_version"] > FORMAT_VERSION
    except (ValueError, LookupError, TypeError):
        raise UsageError(f"{path} is damaged, or was not written by imgsum") from None
    if newer:
        raise UsageError(f"{folder} was written by a newer imgsum: upgrade to read it")
    try:
        return _checked(stored, known)
    except ValueError as error:
        raise UsageError(f"{path} is damaged: {error}") from None


def _checked(stored: dict[str, Any], known: type[Settings]) -> Manifest:
    """A known setting that the manifest's release did not have gets its default, so readers
    can rely on its key."""
    manifest = _validated(Manifest, stored, "")
    for version, keys in _REQUIRED_KEYS.items():
        for key in keys.split() if version <= manifest.format_version else ():
            if key not in stored:
                raise ValueError(f"it has no {key}")
    settings = _validated(known, manifest.settings, "settings.")
    if manifest.shards and "pixels" not in settings.output.model_fields_set:
        raise ValueError("it has no settings.output.pixels")
    # Any other section stays as it is stored.
    every = manifest.settings | settings.model_dump(mode="json")
    return manifest.model_copy(update={"settings": every})


def _validated(model: type[M], values: dict[str, Any], prefix: str) -> M:
    try:
        return model.model_validate(values, extra="ignore")
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{prefix}{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def read_manifest(folder: str, known: type[Settings] = Settings) -> Manifest:
    """The manifest of a finished build."""
    manifest = find_manifest(folder, known)
    if manifest is None:
        raise UsageError(f"{folder} is no finished build: it has no {NAME}")
    if manifest.command != "build":
        raise UsageError(f"{folder} holds only a scan: run `imgsum build` on it first")
    return manifest


def refuse_tasks(folder: str, manifest: Manifest) -> None:
    """For a command that needs whole groups and pairs, which tasks/ cannot give back."""
    if manifest.tasks:
        raise UsageError(
            f"{folder} holds only tasks/, and no groups or pairs: use a dataset without tasks, "
            "such as the one that it was made from"
        )


def write_manifest(folder: str, manifest: Manifest) -> None:
    files.write(files.join(folder, NAME), manifest.model_dump_json(indent=1).encode())


def table_paths(folder: str, manifest: Manifest, table: str) -> list[str]:
    """The files of pages/ or audit/, without any that a user added (format 1 cannot tell)."""
    listed = {files.join(folder, file.path) for file in manifest.files}
    stored = table_files(folder, table)
    return [path for path in stored if path in listed or not listed]
