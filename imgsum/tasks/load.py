"""Reads a published dataset's files back into units of work, for an export."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from imgsum.extract.html.photo_urls import photo_identity
from imgsum.extract.images.image import fingerprint_of
from imgsum.filters.block_list import BlockList
from imgsum.filters.captures import is_capture
from imgsum.filters.hashed_names import hashed, name_of
from imgsum.filters.personal import public_url
from imgsum.filters.redaction import released_drop, released_page, released_text
from imgsum.filters.samples import as_probes
from imgsum.filters.urls import url_key
from imgsum.schemas.drops import PHOTO_KINDS, Drop, Dropped, Kind
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.history import HISTORY_FOLDER, Sighting
from imgsum.schemas.ids import digest
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Offer, Photo, Sample, Span
from imgsum.schemas.shards import (
    NAMINGS,
    PIXEL_COLUMNS,
    TABLES,
    Row,
    added_to,
    kind_of,
    shard_schema,
)
from imgsum.schemas.vision import Grounding
from imgsum.storage import files
from imgsum.storage.block_file import stored_block_list
from imgsum.storage.packs import PackWriter
from imgsum.storage.shards import checksum, read_shard
from imgsum.storage.shards.conditions import ids_where, unread_by
from imgsum.storage.shards.rows import PHOTO_COLUMNS, photo_columns
from imgsum.storage.tables import read_table
from imgsum.storage.units import Unit, UnitWriter, once
from imgsum.storage.work_tables import (
    AUDIT,
    LOADED_HISTORY,
    LOADED_PAGES,
    LOADED_SAMPLES,
    PROBES,
)

LOAD_VERSION = 2
LOADED = "work/loaded"
_NO_PIXELS = Span("", 0, 0)


@dataclass(frozen=True)
class SourceFile:
    source: int
    """The number of its dataset among the export's inputs."""
    folder: str
    path: str
    sha256: str | None
    """None for the files of pages/ in format 1."""
    shard: Shard | None = None
    has_pixels: bool = False
    keeps_fits: bool = True
    """False if another dataset in the merge has a newer definition of `fit`."""
    displaced: list[str] = field(default_factory=list)
    """The built-in columns that are read as null, since another dataset's step has filled one of
    the same name."""


@dataclass(frozen=True)
class Loading:
    root: str
    block: str | None
    conditions: dict[str, str]
    """The SQL condition that rows must meet, by table."""
    added: Sequence[AddedColumn]
    needs_pixels: bool
    finds_copies: bool
    filled: Sequence[str]
    """The photo columns that the export may fill where a dataset lacks them."""

    @property
    def block_list(self) -> BlockList:
        return stored_block_list(self.block)


def load_file(loading: Loading, file: SourceFile) -> Unit:
    def work(unit: UnitWriter) -> None:
        path = files.join(file.folder, file.path)
        try:
            if file.sha256 not in (None, checksum(path)[1]):
                raise ValueError("its SHA-256 is not the manifest's")
            _LOADERS.get(file.path.rpartition("/")[0], _load_shard)(loading, file, unit)
        except (FileNotFoundError, pa.ArrowException, ValueError) as error:
            if isinstance(error, ImgsumError):
                raise
            cause = str(getattr(error, "strerror", None) or error).partition("\n")[0]
            raise ImgsumError(f"{path} is damaged or missing: {cause}") from None

    return once(loading.root, f"{LOADED}/{digest(LOAD_VERSION, loading, file)[:16]}", work)


def _load_pages(loading: Loading, file: SourceFile, unit: UnitWriter) -> None:
    for page in read_table(files.join(file.folder, file.path), Page):
        opted_out = page.drop_reason == Drop.OPTED_OUT
        if is_capture(page):
            unit.add(LOADED_HISTORY, Sighting("capture", name_of(page.url), page.date, opted_out))
        if page.photo_urls and not opted_out:
            page = replace(page, id=f"{file.source}/{page.id.rpartition('/')[2]}")
            # Formats 1 and 2 have no such column, and only their English pages have photos.
            page = replace(page, language=page.language or ENGLISH)
            unit.add(LOADED_PAGES, released_page(page, loading.block_list))


def _load_history(_: Loading, file: SourceFile, unit: UnitWriter) -> None:
    for sighting in read_table(files.join(file.folder, file.path), Sighting):
        unit.add(LOADED_HISTORY, sighting)


def _load_audit(_: Loading, file: SourceFile, unit: UnitWriter) -> None:
    """Reads photos' opt-outs from audit/, since formats 1 and 2 have no history table."""
    for row in read_table(files.join(file.folder, file.path), Dropped):
        if row.reason == Drop.OPTED_OUT and row.kind in (Kind.IMAGE, Kind.PAIR):
            for sighting in photo_sightings(row.url):
                unit.add(LOADED_HISTORY, sighting)


def photo_sightings(url: str) -> list[Sighting]:
    """Records a photo's opt-out under its URL, and under a key that its other sizes share."""
    any_size = hashed("sizes", photo_identity(url_key(public_url(url))))
    return [Sighting("url", name_of(url)), Sighting("url", any_size)]


def _load_shard(loading: Loading, file: SourceFile, unit: UnitWriter) -> None:
    shard, added = file.shard, loading.added
    assert shard

    def rows_without(unread: Sequence[str]) -> Iterator[Row]:
        stored = read_shard(file.folder, shard, [*unread, *file.displaced], added)
        return (row | dict.fromkeys(file.displaced) for row in stored)

    kept = None
    if condition := loading.conditions.get(shard.table):
        rows = rows_without(unread_by(condition))
        kept = ids_where(condition, shard_schema(shard.table, added=added), rows, shard.split)
    for row in rows_without(() if file.has_pixels else PIXEL_COLUMNS):
        is_kept = kept is None or row["id"] in kept
        sample = _sample(row, file, loading, unit.pack if is_kept else None)
        unit.counts[f"found/{sample.kind}"] += 1
        if sample.kind is not Kind.PAIR:
            unit.counts[f"found/{PHOTO_KINDS[sample.kind]}"] += len(sample.photos)
        # Even a row that the condition drops can show which photo a blocked URL holds.
        for probe in as_probes(sample) if loading.block else ():
            unit.add(PROBES, probe)
        if is_kept:
            unit.add(LOADED_SAMPLES, sample)
        else:
            for dropped in sample.drop(Drop.FILTERED):
                unit.add(AUDIT, released_drop(dropped))


_LOADERS = {"pages": _load_pages, HISTORY_FOLDER: _load_history, "audit": _load_audit}


def _sample(row: Row, file: SourceFile, loading: Loading, pack: PackWriter | None) -> Sample:
    """The reverse of `row_of`. Without a `pack` no bytes are stored, which is enough for the
    audit."""
    kind, block = kind_of(row), loading.block_list
    is_pair, naming, stored = kind is Kind.PAIR, NAMINGS[kind], photo_columns(kind, *loading.added)
    row = {name: _redacted(name, value, block) for name, value in row.items()}
    row |= {} if file.keeps_fits else {stored["fit"]: None}
    columns = added_to(TABLES[kind], loading.added)
    of_photos = [column.name for column in columns if column.of == "photo"]
    names = [name for name in (*stored.values(), *of_photos) if name in row]

    def photo_at(place: int) -> Photo:
        values = {n: row[n] if is_pair or row[n] is None else row[n][place] for n in names}
        fields = {name: values.get(stored.get(name, "")) for name in PHOTO_COLUMNS}
        added = {name: values[name] for name in of_photos if values[name] is not None}
        photo = _photo(fields, f"{file.folder}/{file.path}", loading, pack)
        return replace(photo, step_columns=json.dumps(added) if added else None)

    photos = [photo_at(place) for place in range(1 if is_pair else len(row["image_urls"]))]
    added = {column.name: row[column.name] for column in columns if column.of != "photo"}
    # A list that the source lacks stays null, and does not become a list of nulls.
    lacking = {n for n in names if not is_pair and row[n] is None and "sha256" not in n}
    added |= dict.fromkeys(sorted(lacking.difference(loading.filled)))
    return Sample(
        kind,
        f"{file.source}/{row['id']}",
        str(file.source),
        row[naming.page_url],
        row[naming.source],
        row[naming.text],
        wanted=[] if file.has_pixels else [[photo.url] for photo in photos],
        photos=photos,
        split=file.shard.split if file.shard else None,
        grounding=Grounding(row["grounded_word"] or None, row.get("grounded_photos", 1), 0, ""),
        currency=row.get("currency"),
        date=row["date"],
        language=ENGLISH if "language" in {c.name for c in loading.added} else row["language"],
        dataset=str(file.source),
        offer=_offer(row) if kind is Kind.PRODUCT else None,
        step_columns=json.dumps(added) if added else None,
    )


def _offer(row: Row) -> Offer:
    return Offer(row["description"], row["brand"], row["category"], row["price"])


def _photo(fields: dict[str, Any], path: str, loading: Loading, pack: PackWriter | None) -> Photo:
    jpeg, embedding, original = fields.pop("jpeg"), fields.pop("embedding"), fields.pop("original")
    if jpeg and hashlib.sha256(jpeg).hexdigest() != fields["sha256"]:
        raise ImgsumError(f"{path} is damaged: the photo {fields['url']} does not match its hash")
    return Photo(
        **fields,
        jpeg=pack.add(jpeg) if pack and jpeg and loading.needs_pixels else _NO_PIXELS,
        embedding=pack.add_vector(embedding) if pack and len(embedding) else None,
        original_sha256=original if original not in (None, fields["sha256"]) else "",
        fingerprint=_fingerprint(jpeg) if jpeg and loading.finds_copies else b"",
    )


def _fingerprint(jpeg: bytes) -> bytes:
    try:
        return fingerprint_of(jpeg)
    except Exception:  # noqa: BLE001 - format 1 took some JPEGs that are refused today
        return b""


def _redacted(name: str, value: Any, block: BlockList) -> Any:
    if isinstance(value, list):
        return [_redacted(name, item, block) for item in value]
    if not isinstance(value, str):
        return value
    if name in ("url", "page_url", "image_url", "image_urls"):
        return public_url(value, is_photo=name.startswith("image"))
    return released_text(value, block)
