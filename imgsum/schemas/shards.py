"""The columns of groups/, alt_text/, products/ and tasks/."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, get_args

import pyarrow as pa

from imgsum.schemas.arrow import METADATA
from imgsum.schemas.drops import Kind
from imgsum.schemas.manifest import AddedColumn, Manifest, Tally

TableName = Literal["groups", "alt_text", "products", "tasks"]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)
Row = dict[str, Any]

TABLES: dict[Kind, TableName] = {
    Kind.GROUP: "groups",
    Kind.PAIR: "alt_text",
    Kind.PRODUCT: "products",
}


class Naming(NamedTuple):
    """The names that a table gives to the `Sample` fields of the same meaning."""

    page_url: str
    source: str
    text: str


NAMINGS = {
    Kind.GROUP: Naming("url", "title", "summary"),
    Kind.PAIR: Naming("page_url", "alt", "caption"),
    Kind.PRODUCT: Naming("url", "name", "caption"),
}

# The form in which Hugging Face datasets stores an Image.
IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_EMBEDDING = pa.list_(pa.float32())
_LABELS = pa.list_(pa.string())
_CONTENT = pa.list_(pa.struct([("type", pa.string()), ("text", pa.string())]))
_MESSAGES = pa.list_(pa.struct([("role", pa.string()), ("content", _CONTENT)]))


class Column(NamedTuple):
    type: pa.DataType
    meaning: str


_SITE = Column(pa.string(), "The page's registered domain, which decides the split")
_DATE = Column(pa.string(), "When the page was crawled, in ISO 8601")
_CHAT = Column(_MESSAGES, "The user's photos and prompt, and the answer")
_LANGUAGE = Column(pa.string(), "The page's language, as an ISO 639-1 code")

_COLUMNS: dict[TableName, dict[str, Column]] = {
    "groups": {
        "id": Column(pa.string(), "A hash of the set of photos"),
        "url": Column(pa.string(), "The listing page"),
        "site": _SITE,
        "title": Column(pa.string(), "The page's title"),
        "summary": Column(pa.string(), "The title in lower case, without names and boilerplate"),
        "images": Column(pa.list_(IMAGE), "The JPEGs, one per product, in page order"),
        "image_urls": Column(
            pa.list_(pa.string()), "Each photo's URL on the page, before redirects"
        ),
        "image_sha256s": Column(pa.list_(pa.string()), "The SHA-256 of each JPEG, in hex"),
        "widths": Column(pa.list_(pa.int32()), "Each photo's width, in pixels"),
        "heights": Column(pa.list_(pa.int32()), "Each photo's height, in pixels"),
        "embeddings": Column(pa.list_(_EMBEDDING), "Each photo's embedding, of unit length"),
        "labels": Column(pa.list_(_LABELS), "What a model sees in each photo, the best first"),
        "grounded_word": Column(pa.string(), "The summary's goods, which the photos show"),
        "grounded_photos": Column(pa.int32(), "The number of photos that match `grounded_word`"),
        "product_names": Column(pa.list_(pa.string()), "Each product's name on its card, or null"),
        "product_prices": Column(
            pa.list_(pa.float64()), "Each product's price on its card, or null"
        ),
        "currency": Column(pa.string(), "The prices' ISO 4217 code, or null"),
        "captions": Column(pa.list_(pa.string()), "Each name, cleaned like a caption, or null"),
        "fits": Column(pa.list_(pa.float32()), "How well the summary fits each photo, from 0 to 1"),
        "unsafe_scores": Column(
            pa.list_(pa.float32()), "Each photo's score from 0 (safe) to 1 (unsafe)"
        ),
        "date": _DATE,
        "original_sha256s": Column(
            pa.list_(pa.string()), "The SHA-256 of each file as it was crawled"
        ),
        "language": _LANGUAGE,
        "faces": Column(pa.list_(pa.int32()), "How many faces each photo has, blurred or not"),
        "text_shares": Column(
            pa.list_(pa.float32()), "How much of each photo is writing, from 0 to 1"
        ),
    },
    "alt_text": {
        "id": Column(pa.string(), "A hash of the photo"),
        "page_url": Column(pa.string(), "The page that shows the photo"),
        "site": _SITE,
        "alt": Column(pa.string(), "The photo's alt text, or the name that stood in for it"),
        "caption": Column(pa.string(), "The alt text in lower case, without names and boilerplate"),
        "image": Column(IMAGE, "The JPEG"),
        "image_url": Column(pa.string(), "The photo's URL on the page, before redirects"),
        "image_sha256": Column(pa.string(), "The SHA-256 of the JPEG, in hex"),
        "width": Column(pa.int32(), "In pixels"),
        "height": Column(pa.int32(), "In pixels"),
        "embedding": Column(_EMBEDDING, "The photo's embedding, of unit length"),
        "labels": Column(_LABELS, "What a model sees in the photo, the best first"),
        "grounded_word": Column(pa.string(), "The caption's goods, which the photo shows"),
        "fit": Column(pa.float32(), "How well the whole caption fits the photo, from 0 to 1"),
        "unsafe_score": Column(pa.float32(), "The photo's score from 0 (safe) to 1 (unsafe)"),
        "date": _DATE,
        "original_sha256": Column(pa.string(), "The SHA-256 of the file as it was crawled"),
        "language": _LANGUAGE,
        "faces": Column(pa.int32(), "How many faces the photo has, blurred or not"),
        "text_share": Column(pa.float32(), "How much of the photo is writing, from 0 to 1"),
    },
}
_COLUMNS["products"] = {
    "id": _COLUMNS["groups"]["id"],
    "url": Column(pa.string(), "The product's page"),
    "site": _SITE,
    "name": Column(pa.string(), "The product's name, as the shop gives it"),
    "caption": Column(
        pa.string(), "The name, or else the category, cleaned. Null if neither names goods"
    ),
    "description": Column(pa.string(), "The shop's description as plain text, or null"),
    "brand": Column(pa.string(), "The brand that the shop states, or null"),
    "category": Column(pa.string(), "The category that the shop states, or null"),
    "price": Column(pa.float64(), "The price, or null"),
    "currency": Column(pa.string(), "The price's ISO 4217 code, or null"),
    "images": Column(pa.list_(IMAGE), "The JPEGs, one per view, the main photo first"),
    **{
        name: _COLUMNS["groups"][name]
        for name in ("image_urls", "image_sha256s", "widths", "heights", "embeddings", "labels")
    },
    "grounded_word": Column(pa.string(), "The caption's goods, which the photos show"),
    "grounded_photos": _COLUMNS["groups"]["grounded_photos"],
    "fits": Column(pa.list_(pa.float32()), "How well the caption fits each photo, from 0 to 1"),
    **{
        name: _COLUMNS["groups"][name]
        for name in ("unsafe_scores", "date", "original_sha256s", "language")
    },
    **{name: _COLUMNS["groups"][name] for name in ("faces", "text_shares")},
}
_COLUMNS["tasks"] = {
    "id": Column(pa.string(), "A hash of the task and the row asked about"),
    "task": Column(pa.string(), "The task's name"),
    "images": Column(pa.list_(IMAGE), "The JPEGs, in the order of their slots in the messages"),
    "messages": _CHAT,
    "source_ids": Column(
        pa.list_(pa.string()), "The id of the row asked about, then of those that lent a photo"
    ),
    "page_urls": Column(pa.list_(pa.string()), "The page that shows each photo"),
    **{
        name: _COLUMNS["groups"][name]
        for name in ("image_urls", "image_sha256s", "widths", "heights", "embeddings", "language")
    },
}
DETECTED_COLUMNS = {"faces", "text_share", "text_shares"}
"""A custom step may fill these with a detector of its own, in a type of its own."""
PIXEL_COLUMNS = ("images", "image")
EMBEDDING_COLUMNS = ("embeddings", "embedding")

_ADDED_TYPES = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "str": pa.string()}


def kind_of(row: Row) -> Kind:
    """No step may name a column `summary` or `alt`, so these tell the tables apart."""
    if "summary" in row:
        return Kind.GROUP
    return Kind.PAIR if "alt" in row else Kind.PRODUCT


def rows_kept(manifest: Manifest) -> dict[TableName, int]:
    """How many rows each table must have, by the manifest's counts."""
    if manifest.tasks:
        return {"tasks": sum(manifest.tasks.values())}
    return {table: manifest.counts.get(kind, Tally()).kept for kind, table in TABLES.items()}


def added_to(table: TableName, added: Sequence[AddedColumn]) -> list[AddedColumn]:
    """Those of the steps' columns that a table has. A page or photo step may add a `brand`, say,
    to the other tables, and products/ then keeps its own."""
    if table == "tasks":
        return []
    return [
        column
        for column in added
        if (column.of in ("page", "photo") or TABLES[Kind(column.of)] == table)
        and not (table == "products" and column.name in _COLUMNS[table].keys() - DETECTED_COLUMNS)
    ]


def columns_of(
    table: TableName, pixels: bool = True, added: Sequence[AddedColumn] = (), chat: bool = False
) -> dict[str, Column]:
    every = _COLUMNS[table].items()
    columns = {name: column for name, column in every if pixels or name not in PIXEL_COLUMNS}
    for column in added_to(table, added):
        kind = _ADDED_TYPES[column.type]
        for _ in range(column.is_list + (column.of == "photo" and table != "alt_text")):
            kind = pa.list_(kind)
        columns[column.name] = Column(kind, column.meaning)
    if chat:
        columns.pop("image", None)
        columns.setdefault("images", Column(pa.list_(IMAGE), "The JPEG, as a list of one"))
        columns["messages"] = _CHAT
    return columns


def shard_schema(
    table: TableName, pixels: bool = True, added: Sequence[AddedColumn] = (), chat: bool = False
) -> pa.Schema:
    types = {name: column.type for name, column in columns_of(table, pixels, added, chat).items()}
    # With this, Hugging Face datasets decodes the photos of a shard that has no card beside it.
    image = {"_type": "Image"}
    features = {n: image if t == IMAGE else [image] for n, t in types.items() if n in PIXEL_COLUMNS}
    hint = {b"huggingface": json.dumps({"info": {"features": features}}).encode()}
    return pa.schema(types, metadata=METADATA | hint)


def unnested(kind: pa.DataType) -> tuple[int, pa.DataType]:
    """How many lists deep a type is, and what the innermost holds."""
    depth = 0
    while pa.types.is_list(kind):
        depth, kind = depth + 1, kind.value_type
    return depth, kind
