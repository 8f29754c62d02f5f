"""A kept sample as a row of its table."""

import json
from collections.abc import Sequence
from typing import Any

from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.samples import Photo, Sample
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.shards import Row
from imgsum.storage.packs import read_span, read_vector

LABELS_KEPT = 5
_TEXT_BYTES_A_PHOTO = 400

# The `Photo` field behind a group's column, and behind a pair's where it has one.
PHOTO_COLUMNS = {
    "url": ("image_urls", "image_url"),
    "sha256": ("image_sha256s", "image_sha256"),
    "original": ("original_sha256s", "original_sha256"),
    "width": ("widths", "width"),
    "height": ("heights", "height"),
    "labels": ("labels", "labels"),
    "fit": ("fits", "fit"),
    "unsafe": ("unsafe_scores", "unsafe_score"),
    "name": ("product_names", None),
    "price": ("product_prices", None),
    "caption": ("captions", None),
    "embedding": ("embeddings", "embedding"),
    "jpeg": ("images", "image"),
}


def row_of(sample: Sample, root: str, pixels: bool, added: Sequence[AddedColumn] = ()) -> Row:
    is_group, grounding = sample.kind is Kind.GROUP, sample.grounding
    row: Row = dict.fromkeys(column.name for column in added)
    row |= {"id": sample.id, "site": site_of(sample.page_url), "date": sample.date}
    row["language"] = sample.language
    row["grounded_word"] = grounding.word if grounding else None
    if is_group:
        row |= {"url": sample.page_url, "title": sample.source, "summary": sample.text}
        row |= {
            "grounded_photos": grounding.photos if grounding else 0,
            "currency": sample.currency,
        }
    else:
        row |= {"page_url": sample.page_url, "alt": sample.source, "caption": sample.text}
    for field, names in PHOTO_COLUMNS.items():
        if (name := names[not is_group]) and (pixels or field != "jpeg"):
            values = [_stored(photo, field, root) for photo in sample.photos]
            row[name] = values if is_group else values[0]
    if of_photos := [column.name for column in added if column.of == "photo"]:
        each = [json.loads(photo.step_columns or "{}") for photo in sample.photos]
        for name in of_photos:
            row[name] = [values.get(name) for values in each] if is_group else each[0].get(name)
    row.update(json.loads(sample.step_columns or "{}"))
    return row


def as_chat(row: Row, output: OutputSettings) -> Row:
    """The row with the `images` and `messages` that vision-language trainers expect."""
    is_group = "summary" in row
    images = row["images"] if is_group else [row.pop("image")]
    prompt = {"type": "text", "text": output.prompt if is_group else output.pair_prompt}
    answer = {"type": "text", "text": row["summary" if is_group else "caption"]}
    messages = [
        {"role": "user", "content": [*[{"type": "image"}] * len(images), prompt]},
        {"role": "assistant", "content": [answer]},
    ]
    return row | {"images": images, "messages": messages}


def row_bytes(sample: Sample, pixels: bool) -> int:
    """About how much room the row takes, known without reading it."""
    spans = [photo.embedding for photo in sample.photos]
    if pixels:
        spans += [photo.jpeg for photo in sample.photos]
    return sum(span.length for span in spans if span) + _TEXT_BYTES_A_PHOTO * len(sample.photos)


def _stored(photo: Photo, field: str, root: str) -> Any:
    if field == "jpeg":
        return {"bytes": read_span(root, photo.jpeg), "path": f"{photo.sha256}.jpg"}
    if field == "embedding":
        return read_vector(root, photo.embedding) if photo.embedding else []
    return photo.labels[:LABELS_KEPT] if field == "labels" else getattr(photo, field)
