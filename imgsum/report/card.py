"""README.md: a dataset card, whose header tells Hugging Face datasets what to load."""

import re
from collections import Counter
from typing import Any

import pyarrow as pa
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from imgsum.report.funnel import llm_answers
from imgsum.report.licenses import card_license
from imgsum.report.overview import ABOUT, RIGHTS, Overview
from imgsum.schemas.errors import harmless
from imgsum.schemas.ids import digest
from imgsum.schemas.shards import IMAGE, TableName, unnested
from imgsum.schemas.task_names import ABOUT_TASKS
from imgsum.storage.shards.webdataset import IN_OWN_FILE, photo_suffix
from imgsum.transforms.survey.statistics import most_photos, table_one

_DTYPES = {IMAGE: "image", pa.float32(): "float32", pa.float64(): "float64"}
_SIZES = ["n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B"]


def dataset_card(overview: Overview) -> str:
    environment = Environment(
        loader=PackageLoader("imgsum.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"n": "{:,}".format, "plain": _plain, "type_name": type_name}
    return environment.get_template("card.md").render(
        header=yaml.safe_dump(_header(overview), sort_keys=False),
        overview=overview,
        manifest=overview.manifest,
        columns={table: overview.columns(table) for table in overview.rows},
        table=table_one(overview.findings.sums),
        llm_answers=llm_answers(overview.manifest),
        about=ABOUT,
        about_tasks=ABOUT_TASKS,
        rights=RIGHTS,
    )


def type_name(kind: pa.DataType) -> str:
    depth, inner = unnested(kind)
    return (
        "message" if pa.types.is_struct(inner) and inner != IMAGE else _dtype(inner)
    ) + "[]" * depth


def _header(overview: Overview) -> dict[str, Any]:
    digits = len(str(sum(shard.rows for shard in overview.manifest.shards)))
    # Without any config, Hugging Face's loader would take pages/ and audit/ for the data.
    tables: dict[TableName, dict[str, int]] = overview.rows or {"groups": {"train": 0}}
    header: dict[str, Any] = {
        "pretty_name": overview.name,
        "language": overview.language_codes,
        **card_license(overview.release.get("license", "other")),
        "task_categories": ["image-text-to-text" if overview.manifest.tasks else "image-to-text"],
        "tags": ["multi-image-summarization", "imgsum"],
        "size_categories": _SIZES[max(0, digits - 3) :][:1] or ["1B<n<10B"],
        "configs": [_config(overview, table, list(splits)) for table, splits in tables.items()],
    }
    header["configs"][0]["default"] = True
    if overview.manifest.format == "tfrecord":
        return header | {"viewer": False}
    infos = [{"config_name": table, "features": _features(overview, table)} for table in tables]
    return header | {"dataset_info": infos}


def _config(overview: Overview, table: TableName, splits: list[str]) -> dict[str, Any]:
    content = digest([shard.sha256 for shard in overview.manifest.shards if shard.table == table])
    return {
        "config_name": table,
        # The loader caches by this header, so the header must change when the files do.
        "description": f"{ABOUT[table]}. Content {content}.",
        "data_files": [{"split": s, "path": overview.pattern(table, s)} for s in splits],
    }


def _features(overview: Overview, table: TableName) -> list[dict[str, Any]]:
    types = {name: column.type for name, column in overview.columns(table).items()}
    if overview.is_parquet:
        mixed = _differing_columns(overview) if overview.manifest.format == "chat" else set()
        return [
            {"name": name, **({"dtype": "json"} if name in mixed else _feature(kind))}
            for name, kind in types.items()
        ]
    described = [{"name": n, **_feature(kind)} for n, kind in types.items() if n not in IN_OWN_FILE]
    places = range(most_photos(overview.findings.sums, table))
    photos = ["jpg"] if table == "alt_text" else list(map(photo_suffix, places))
    return [
        {"name": "json", "struct": described},
        {"name": "npy", **_feature(types["embedding" if table == "alt_text" else "embeddings"])},
        *({"name": name, "dtype": "image"} for name in photos if overview.pixels),
        *({"name": name, "dtype": "string"} for name in ("txt", "__key__", "__url__")),
    ]


def _differing_columns(overview: Overview) -> set[str]:
    """The columns whose type differs between the tables, as `labels` does. Declared as JSON they
    load with the same values, and the tables can be concatenated."""
    typed = {(name, c.type) for t in overview.rows for name, c in overview.columns(t).items()}
    types = Counter(name for name, _ in typed)
    # A step's plain text is left as it is, since "12" would load as a number.
    return {name for name in types if types[name] > 1 and (name, pa.string()) not in typed}


def _feature(kind: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(kind) and kind != IMAGE:
        return {"struct": [{"name": field.name, **_feature(field.type)} for field in kind]}
    if not pa.types.is_list(kind):
        return {"dtype": _dtype(kind)}
    inner = _feature(kind.value_type)
    return {"list": inner.get("dtype") or inner.get("struct") or inner}


def _dtype(kind: pa.DataType) -> str:
    return _DTYPES.get(kind, str(kind))


def _plain(text: str) -> str:
    """Escapes text so that Markdown shows it exactly, on one line."""
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", harmless(" ".join(text.split())))
