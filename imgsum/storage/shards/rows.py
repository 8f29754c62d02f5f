"""A kept sample as a row of its table."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from imgsum.filters.text.chat_text import as_chat_text
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.samples import Offer, Photo, Sample
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.shards import NAMINGS, TABLES, Row, added_to, columns_of, kind_of
from imgsum.storage.packs import read_span, read_vector

LABELS_KEPT = 5
_TEXT_BYTES_A_PHOTO = 400

# The `Photo` field behind a group's or a product's column, and behind a pair's where it has one.
PHOTO_COLUMNS = {
    "url": ("image_urls", "image_url"),
    "sha256": ("image_sha256s", "image_sha256"),
    "original": ("original_sha256s", "original_sha256"),
    "width": ("widths", "width"),
    "height": ("heights", "height"),
    "labels": ("labels", "labels"),
    "fit": ("fits", "fit"),
    "unsafe": ("unsafe_scores", "unsafe_score"),
    "faces": ("faces", "faces"),
    "text_share": ("text_shares", "text_share"),
    "name": ("product_names", None),
    "price": ("product_prices", None),
    "caption": ("captions", None),
    "embedding": ("embeddings", "embedding"),
    "jpeg": ("images", "image"),
}


@cache
def photo_columns(kind: Kind, *added: AddedColumn) -> dict[str, str]:
    """The column of each `Photo` field that this kind's table has, and that no step fills."""
    table = TABLES[kind]
    columns = columns_of(table).keys() - {column.name for column in added_to(table, added)}
    named = ((field, names[kind is Kind.PAIR]) for field, names in PHOTO_COLUMNS.items())
    return {field: name for field, name in named if name and name in columns}


def row_of(sample: Sample, root: str, pixels: bool, added: Sequence[AddedColumn] = ()) -> Row:
    kind, grounding, naming = sample.kind, sample.grounding, NAMINGS[sample.kind]
    is_pair = kind is Kind.PAIR
    row: Row = dict.fromkeys(column.name for column in added)
    row |= {"id": sample.id, "site": site_of(sample.page_url), "date": sample.date}
    row |= {naming.page_url: sample.page_url, naming.source: sample.source}
    row |= {naming.text: sample.text, "language": sample.language}
    row["grounded_word"] = grounding.word if grounding else None
    if not is_pair:
        # Copies and held-out photos are dropped after grounding has counted them.
        row["grounded_photos"] = min(grounding.photos, len(sample.photos)) if grounding else 0
        row["currency"] = sample.currency
    for field, name in photo_columns(kind, *added).items():
        if pixels or field != "jpeg":
            values = [stored_value(photo, field, root) for photo in sample.photos]
            row[name] = values[0] if is_pair else values
    if of_photos := [c.name for c in added_to(TABLES[kind], added) if c.of == "photo"]:
        each = [json.loads(photo.step_columns or "{}") for photo in sample.photos]
        for name in of_photos:
            row[name] = each[0].get(name) if is_pair else [values.get(name) for values in each]
    row.update(sample.columns)
    if kind is Kind.PRODUCT:
        row |= {"name": sample.source, **asdict(sample.offer or Offer())}
    return row


def as_chat(row: Row, output: OutputSettings) -> Row:
    """The row with the `images` and `messages` that vision-language trainers expect."""
    kind = kind_of(row)
    images = [row.pop("image")] if kind is Kind.PAIR else row["images"]
    prompt = output.prompt if kind is Kind.GROUP else output.pair_prompt
    messages = chat_messages(len(images), prompt, row[NAMINGS[kind].text])
    return row | {"images": images, "messages": messages}


def chat_messages(photos: int, prompt: str, answer: str, numbered: bool = False) -> list[Row]:
    """The user's turn, with a slot for each photo, and the assistant's."""
    asked = []
    for number in range(1, photos + 1):
        if numbered:
            asked.append({"type": "text", "text": f"Photo {number}:"})
        asked.append({"type": "image"})
    return [
        {"role": "user", "content": [*asked, {"type": "text", "text": prompt}]},
        {"role": "assistant", "content": [{"type": "text", "text": as_chat_text(answer)}]},
    ]


def row_bytes(photos: Sequence[Photo], pixels: bool) -> int:
    """About how much room the row takes, known without reading it."""
    spans = [photo.embedding for photo in photos]
    if pixels:
        spans += [photo.jpeg for photo in photos]
    return sum(span.length for span in spans if span) + _TEXT_BYTES_A_PHOTO * len(photos)


def stored_value(photo: Photo, field: str, root: str) -> Any:
    if field == "jpeg":
        return {"bytes": read_span(root, photo.jpeg), "path": f"{photo.sha256}.jpg"}
    if field == "embedding":
        return read_vector(root, photo.embedding) if photo.embedding else []
    return photo.labels[:LABELS_KEPT] if field == "labels" else getattr(photo, field)
