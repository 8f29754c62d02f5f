"""The datasets that an export reads: whether they can be merged, and what the result inherits."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from imgsum import recipe
from imgsum.custom_steps.checked import clashing
from imgsum.engine.progress import note
from imgsum.filters.block_list import BlockList
from imgsum.filters.redaction import redacted_settings, released_name, without_folder
from imgsum.schemas.errors import UsageError
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.manifest import AddedColumn, Manifest
from imgsum.schemas.settings import Settings
from imgsum.schemas.shards import DETECTED_COLUMNS, TABLES, TableName, added_to, columns_of
from imgsum.storage import files
from imgsum.storage.manifest import read_manifest, refuse_tasks, table_paths
from imgsum.storage.settings_file import checked, merged
from imgsum.tasks.load import SourceFile

# An export takes every setting but these from its first dataset.
_NOT_INHERITED = ("block", "unblock", "steps", "input", "fetch", "output")
_APPLIED = (
    *_NOT_INHERITED,
    *("release", "records", "groups.min_images", "sites.max_groups"),
    *(step.section for step in recipe.steps_of(recipe.EXPORT) if step.section),
)


@dataclass(frozen=True)
class Source:
    folder: str
    manifest: Manifest

    @property
    def has_pixels(self) -> bool:
        return bool(self.manifest.settings["output"]["pixels"])

    @property
    def is_blurred(self) -> bool:
        return self.manifest.is_blurred

    @property
    def has_detections(self) -> bool:
        return bool(self.manifest.settings.get("detectors", {}).get("enabled"))

    @property
    def embedding(self) -> str:
        model, vision = self.manifest.embedding, self.manifest.settings["vision"]
        if model is None or ":" in vision["backend"]:
            return f"{vision['backend']} ({without_folder(vision['model'])})"
        return f"{without_folder(model.name)}@{model.revision[:12]} at {model.input_size} px"


def read_sources(folders: Sequence[str]) -> list[Source]:
    if not folders:
        raise UsageError("no dataset was given")
    paths = (os.path.abspath(os.path.expanduser(f)) if files.is_local(f) else f for f in folders)
    distinct = {os.path.realpath(p) if files.is_local(p) else p.rstrip("/"): p for p in paths}
    sources = [
        Source(path.rstrip("/"), read_manifest(path, recipe.Settings)) for path in distinct.values()
    ]
    for source in sources:
        refuse_tasks(source.folder, source.manifest)
    first = sources[0]
    if other := next((source for source in sources if source.embedding != first.embedding), None):
        raise UsageError(
            f"the datasets have different embedding models, and cannot be merged: {first.folder} "
            f"has {first.embedding}, and {other.folder} has {other.embedding}. Build them "
            "with the same vision.model and vision.input_size"
        )
    return sources


def source_files(sources: Sequence[Source]) -> Iterator[SourceFile]:
    added = added_columns(sources)
    for place, source in enumerate(sources):
        folder, sums = source.folder, {file.path: file.sha256 for file in source.manifest.files}
        keeps_fits = source.manifest.fit_version == _fit_version(sources)
        if not keeps_fits and source.manifest.format_version > 1:
            note(
                f"Warning: `fit` and `fits` have an earlier meaning in {folder}. A condition reads "
                "them as stored, and the export has null there. Build it again to have them."
            )
        displaced = _displaced_columns(source, added)
        for shard in source.manifest.shards:
            about = source.has_pixels, keeps_fits, displaced[shard.table]
            yield SourceFile(place, folder, shard.path, shard.sha256, shard, *about)
        stored = table_paths(folder, source.manifest, "pages")
        if not stored and len(sources) > 1:
            raise UsageError(
                f"{folder} has no pages/, from which a merge learns what has opted out"
            )
        # A dataset may be published without pages/. If it has pages/, every file that the manifest
        # lists must be there.
        listed = [path for path in sums if path.startswith("pages/")]
        paths = listed if listed and stored else [f"pages/{files.name_of(p)}" for p in stored]
        if source.manifest.format_version < 3:
            paths += [
                f"audit/{files.name_of(path)}"
                for path in table_paths(folder, source.manifest, "audit")
            ]
        yield from (SourceFile(place, folder, path, sums.get(path)) for path in paths)


def _displaced_columns(source: Source, added: Sequence[AddedColumn]) -> dict[TableName, list[str]]:
    """For each table, the built-in columns such as `faces` whose place is taken by the column of
    another dataset's step."""
    displaced: dict[TableName, list[str]] = {}
    for table in TABLES.values():
        own = {column.name for column in added_to(table, source.manifest.added_columns)}
        others = {column.name for column in added_to(table, added)} - own
        displaced[table] = sorted(others & DETECTED_COLUMNS & columns_of(table).keys())
        for name in displaced[table] if source.has_detections else ():
            note(
                f"Warning: a step has filled `{name}` in another dataset's {table}/, so it will be "
                f"null for the rows of {source.folder}."
            )
    return displaced


def _fit_version(sources: Sequence[Source]) -> int:
    return max(source.manifest.fit_version for source in sources)


def added_columns(sources: Sequence[Source]) -> list[AddedColumn]:
    every = (column for source in sources for column in source.manifest.added_columns)
    columns = list({(c.of, c.name, c.type, c.is_list): c for c in every}.values())
    if name := clashing(columns):
        raise UsageError(f"the datasets have different columns named {name!r}")
    return columns


def export_settings(sources: Sequence[Source], given: Mapping[str, Any]) -> Settings:
    every = [source.manifest.settings for source in sources]
    inherited = {key: value for key, value in every[0].items() if key not in _NOT_INHERITED}
    if any(_terms(settings) != _terms(every[0]) for settings in every):
        inherited.pop("release", None)
    joint: dict[str, Any] = {
        "recipe": "full" if any(source.manifest.is_full for source in sources) else "paper",
        "languages": [code for s in every for code in s.get("languages", [ENGLISH])],
        "groups": {
            "min_images": min(s["groups"]["min_images"] for s in every),
            "max_images": max(s["groups"]["max_images"] for s in every),
        },
        "images": {
            key: any(s["images"].get(key) for s in every) for key in ("convert", "blur_faces")
        },
        "output": {"pixels": any(source.has_pixels for source in sources)},
        "release": {"date": date.today().isoformat()},
    }
    base = checked(merged(inherited, joint), recipe.Settings, source=sources[0].folder)
    values = merged(base.model_dump(), given)
    if values["fetch"]["enabled"] and "pixels" not in given.get("output", {}):
        values["output"]["pixels"] = True
    settings = checked(values, recipe.Settings, source="settings")
    for key in _keys(given):
        is_applied = f"{key}.".startswith(tuple(f"{start}." for start in _APPLIED))
        # Blurring can be added, and never undone.
        is_applied |= key == "images.blur_faces" and settings.images.blur_faces
        if not is_applied and settings.values_of([key]) != base.values_of([key]):
            raise UsageError(f"{key} was settled by the build, and an export cannot change it")
    return settings


def keeps_splits(sources: Sequence[Source], settings: Settings) -> bool:
    return len(sources) == 1 and settings.values_of(["split"]) == export_settings(
        sources, {}
    ).values_of(["split"])


def has_all_pixels(sources: Sequence[Source], settings: Settings) -> bool:
    return settings.fetch.enabled or all(source.has_pixels for source in sources)


def _terms(settings: Mapping[str, Any]) -> list[Any]:
    return [settings.get("release", {}).get(name) for name in ("license", "creator", "url")]


def _keys(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield from (f"{name}.{key}" for key in value) if isinstance(value, Mapping) else [name]


def _models(sources: Sequence[Source]) -> dict[str, dict[str, str]]:
    """The models of all the datasets. Where they differ, a value lists each."""
    found: dict[str, dict[str, dict[str, None]]] = {}
    for source in sources:
        for role, identity in source.manifest.models.items():
            for name, value in identity.items():
                found.setdefault(role, {}).setdefault(name, {})[without_folder(value)] = None
    return {role: {n: ", ".join(v) for n, v in named.items()} for role, named in found.items()}


def described(sources: Sequence[Source], settings: Settings, block: BlockList) -> Manifest:
    """The export's manifest before any results are known, without local paths or contact
    details."""
    first, is_kept = sources[0].manifest, keeps_splits(sources, settings)
    shown = redacted_settings(settings.model_dump(mode="json"))
    shown["input"] = Settings().input.model_dump(mode="json")
    custom = {(step.name, step.own): step for s in sources for step in s.manifest.steps if step.own}
    return Manifest(
        settings=shown,
        models=_models(sources),
        embedding=first.embedding
        and replace(first.embedding, name=without_folder(first.embedding.name)),
        fit_version=_fit_version(sources),
        grounds_only_english=any(source.manifest.grounds_only_english for source in sources),
        inputs=list(
            dict.fromkeys(released_name(i, block) for s in sources for i in s.manifest.inputs)
        ),
        sources=[released_name(source.folder, block) for source in sources],
        source_ids=[source.manifest.identity for source in sources],
        splits_format=(first.splits_format or first.format_version) if is_kept else None,
        copies_sought=first.is_free_of_copies if is_kept else has_all_pixels(sources, settings),
        photos_replaced=sum(source.manifest.photos_replaced for source in sources),
        steps=list(custom.values()),
        signals=[s for s in first.signals if all(s in other.manifest.signals for other in sources)],
    )
