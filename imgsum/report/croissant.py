"""croissant.json: the dataset in MLCommons' Croissant 1.1."""

import json
from contextlib import suppress
from datetime import date
from typing import Any

import pyarrow as pa

from imgsum.report.licenses import croissant_license, web_url
from imgsum.report.overview import ABOUT, RIGHTS, Overview
from imgsum.schemas.samples import Split
from imgsum.schemas.shards import IMAGE, Column, TableName, unnested

_ENCODINGS = {
    "parquet": "application/x-parquet",
    "chat": "application/x-parquet",
    "tfrecord": "application/x-tfrecord",
    "webdataset": "application/x-tar",
}
_TYPES = {
    IMAGE: "sc:ImageObject",
    pa.string(): "sc:Text",
    pa.int32(): "cr:Int32",
    pa.int64(): "cr:Int64",
    pa.bool_(): "sc:Boolean",
    pa.float64(): "cr:Float64",
    pa.float32(): "cr:Float32",
}
# The specification's own context. Validators warn of one that leaves a term out.
_TERMS = """
    arrayShape citeAs column containedIn equivalentProperty extract field fileObject fileProperty
    fileSet format includes isArray isLiveDataset jsonPath key md5 parentField path recordSet
    references regex repeated replace samplingRate separator source subField transform
"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "name": {"@container": "@language"},
    "description": {"@container": "@language"},
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def croissant(overview: Overview) -> str:
    manifest = overview.manifest
    # Croissant can name a column of Parquet, but no feature of a TFRecord or a WebDataset.
    tables = list(overview.rows) if overview.is_parquet else []
    described = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": overview.name,
        "description": (
            f"Product photos with summaries and captions, built from a web crawl by imgsum "
            f"{manifest.tool_version}. manifest.json has the settings and each shard's SHA-256."
        ),
        "inLanguage": overview.language_codes,
        "keywords": ["multi-image summarization", "image captioning"],
        **_release(overview.release),
        "rai:dataLimitations": overview.limits,
        "distribution": [_file_set(overview, table) for table in overview.rows],
        "recordSet": [_splits(), *(_record_set(overview, t) for t in tables)] if tables else [],
    }
    return json.dumps(described, indent=1) + "\n"


def _release(release: dict[str, str]) -> dict[str, Any]:
    """A property with no valid value is left out."""
    stated: dict[str, Any] = {
        "license": croissant_license(release.get("license", "")),
        "copyrightNotice": RIGHTS,
        "url": web_url(release.get("url", "")),
    }
    with suppress(ValueError):
        stated["datePublished"] = date.fromisoformat(release.get("date", "")).isoformat()
    if creator := release.get("creator", "").strip():
        stated["creator"] = {"@type": "sc:Organization", "name": creator}
    return {name: value for name, value in stated.items() if value}


def _file_set(overview: Overview, table: TableName) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        **_named(f"{table}-shards"),
        "description": f"{ABOUT[table]}.",
        "encodingFormat": _ENCODINGS[overview.manifest.format],
        "includes": overview.pattern(table),
    }


def _splits() -> dict[str, Any]:
    return {
        "@type": "cr:RecordSet",
        **_named("splits"),
        "dataType": "cr:Split",
        "key": {"@id": "splits/name"},
        "field": [{"@type": "cr:Field", **_named("splits/name"), "dataType": "sc:Text"}],
        "data": [{"splits/name": split.value} for split in Split],
    }


def _record_set(overview: Overview, table: TableName) -> dict[str, Any]:
    split = {
        "@type": "cr:Field",
        **_named(f"{table}/split"),
        "dataType": "sc:Text",
        "source": {
            "fileSet": {"@id": f"{table}-shards"},
            "extract": {"fileProperty": "fullpath"},
            # mlcroissant applies this again to its own result.
            "transform": {"regex": f"(?:{table}/)?({'|'.join(Split)}).*"},
        },
        "references": {"field": {"@id": "splits/name"}},
    }
    # `messages` only repeats other columns, in a nesting that has no Croissant type.
    columns = {name: c for name, c in overview.columns(table).items() if name != "messages"}
    return {
        "@type": "cr:RecordSet",
        **_named(table),
        "description": f"{ABOUT[table]}.",
        "key": {"@id": f"{table}/id"},
        "field": [split, *(_field(table, name, column) for name, column in columns.items())],
    }


def _field(table: TableName, name: str, column: Column) -> dict[str, Any]:
    depth, kind = unnested(column.type)
    source = {"fileSet": {"@id": f"{table}-shards"}, "extract": {"column": name}}
    # mlcroissant decodes a list of images only under the older word, "repeated".
    array = {"isArray": True, "arrayShape": ",".join(["-1"] * depth), "repeated": True}
    return {
        "@type": "cr:Field",
        **_named(f"{table}/{name}"),
        "description": f"{column.meaning}.",
        "dataType": _TYPES[kind],
        **(array if depth else {}),
        "source": source | ({"transform": {"jsonPath": "bytes"}} if kind == IMAGE else {}),
    }


def _named(name: str) -> dict[str, str]:
    return {"@id": name, "name": name}
