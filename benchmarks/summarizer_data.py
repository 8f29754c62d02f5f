"""Draws labelled groups from a folder of photos, and writes them as a build."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from imgsum.schemas.manifest import Manifest, Shard
from imgsum.schemas.samples import Split
from imgsum.schemas.shards import Row, shard_schema
from imgsum.schemas.vision import EmbeddingModel
from imgsum.storage import files
from imgsum.storage.manifest import write_manifest
from imgsum.storage.shards import checksum
from imgsum.storage.shards.parquet import write_parquet

LEVELS = ("kind", "colour", "mixed")
MIN_PHOTOS, MAX_PHOTOS = 4, 10
_COLOUR = re.compile(
    r"\b(black|blue|brown|gold|green|grey|orange|pink|purple|red|silver|white|yellow)\b"
)


class Photo(NamedTuple):
    file: str
    goods: str
    broader: str
    colour: str
    """Empty unless the index names exactly one plain colour."""
    caption: str


class Group(NamedTuple):
    level: str
    summary: str
    photos: list[Photo]


def read_index(path: Path) -> list[Photo]:
    photos = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            colours = set(_COLOUR.findall(row["colour"].replace("gray", "grey")))
            colour = colours.pop() if len(colours) == 1 else ""
            caption = " ".join(re.findall(r"[a-z][a-z'-]+", row["name"])) or row["goods"]
            photos.append(Photo(row["file"], row["goods"], row["broader"], colour, caption))
    return photos


def halves(photos: Iterable[Photo], chance: random.Random) -> tuple[list[Photo], list[Photo]]:
    """Training and test photos, with every kind and colour split evenly."""
    ordered = sorted(photos, key=lambda photo: (photo.goods, photo.colour, chance.random()))
    return ordered[::2], ordered[1::2]


def usable_summaries(*parts: Iterable[Photo]) -> dict[str, list[str]]:
    """For each level, the summaries that every part has enough photos for."""
    pools = [_pools(part) for part in parts]
    both = sorted(set.intersection(*map(set, pools)))
    return {level: [summary for at, summary in both if at == level] for level in LEVELS}


def draw(
    photos: Iterable[Photo], usable: Mapping[str, list[str]], count: int, chance: random.Random
) -> list[Group]:
    """A third at each level. A draw that a narrower summary would fit is thrown back."""
    pools = _pools(photos)
    groups: list[Group] = []
    while len(groups) < count:
        level = LEVELS[len(groups) % len(LEVELS)]
        summary = chance.choice(usable[level])
        pool = pools[level, summary]
        drawn = chance.sample(pool, chance.randint(MIN_PHOTOS, min(MAX_PHOTOS, len(pool))))
        one_kind = len({photo.goods for photo in drawn}) == 1
        one_colour = drawn[0].colour and len({photo.colour for photo in drawn}) == 1
        if not {"kind": one_colour, "colour": False, "mixed": one_kind}[level]:
            groups.append(Group(level, summary, drawn))
    return groups


def _pools(photos: Iterable[Photo]) -> dict[tuple[str, str], list[Photo]]:
    pools = defaultdict(list)
    for photo in photos:
        pools["kind", photo.goods].append(photo)
        if photo.colour:
            pools["colour", f"{photo.colour} {photo.goods}"].append(photo)
        if photo.broader:
            pools["mixed", photo.broader].append(photo)
    return {key: pool for key, pool in pools.items() if len(pool) >= MIN_PHOTOS}


def write_build(
    folder: Path,
    tables: Mapping[tuple[Any, Any], Sequence[Row]],
    embedding: EmbeddingModel | None,
    shard_rows: int = 1000,
) -> None:
    """`tables` maps a table and a split to rows with the columns that training reads."""
    shards = []
    for (table, split), rows in tables.items():
        for start in range(0, len(rows), shard_rows):
            name, some = f"{table}/{split}-{start:05}.parquet", rows[start : start + shard_rows]
            with files.create(str(folder / name)) as file:
                write_parquet(file, shard_schema(table, pixels=False), some)
            size, sha256 = checksum(str(folder / name))
            shards.append(
                Shard(
                    path=name,
                    table=table,
                    split=Split(split),
                    rows=len(some),
                    bytes=size,
                    sha256=sha256,
                )
            )
    settings = {"output": {"pixels": False}}
    write_manifest(str(folder), Manifest(settings=settings, embedding=embedding, shards=shards))
