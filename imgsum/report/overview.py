"""What the report, the card and the Croissant file all say about a build."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from imgsum import recipe
from imgsum.filters.redaction import redacted_settings, without_folder
from imgsum.report.languages import NOT_GROUNDED, LanguageRows, rows_by_language
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.manifest import FIT_VERSION, Manifest
from imgsum.schemas.samples import Split
from imgsum.schemas.shards import TABLE_NAMES, Column, TableName, columns_of
from imgsum.sources.commoncrawl import is_crawl
from imgsum.storage import files
from imgsum.storage.shards import FORMATS
from imgsum.transforms.survey.findings import Findings

_INPUTS_NAMED = 10

ABOUT = {
    "groups": "The product photos of one shop listing, and the few words that describe them all",
    "alt_text": "One photo from a shop page, and its cleaned alt text",
    "products": "The views of one product, with its name, caption, description and price",
    "tasks": "A question about one or more photos, and its answer, as chat messages",
}
RIGHTS = (
    "The photos and texts come from web pages and remain the property of their owners. "
    "No licence to them is granted here."
)
_LIMITS = [
    "Summaries and captions come from the shops' own words, by rules and models. No person "
    "has checked them: some keep a name, lose a word, or fit only part of a group.",
    "Only shop pages are used, so the data shows what shops sell, and how they picture and word "
    "it. A row has its page's language, though a single name or alt text may be in another.",
    "The safety check is a model's and looks only for pornography. It can miss some.",
    "Opt-outs are honoured as they stood when each page and photo was crawled or fetched.",
]
_FACES_SHOWN = "Photos may show people, and their faces are not blurred."
_FACES_BLURRED = (
    "The faces that a detector found were blurred before the photos were embedded. It misses some, "
    "and each photo's URL still leads to the original."
)
_EARLIER_FITS = {
    "fits": "How well the summary fits each photo, from 0 to 1, on the scale of imgsum 0.2.0",
    "fit": "How well the caption, or only a label that it matches, fits the photo, from 0 to 1, "
    "on the scale of imgsum 0.2.0",
}
_TASKS = (
    "The prompts are model-written, and in English. A wrong choice in a task is a similar photo "
    "whose text and labels name other goods, which can now and then be right too."
)
_COPIES_SOUGHT = (
    "A resized or re-encoded copy counts as the same photo. A cropped or retouched one does not, "
    "and may lie in two splits."
)
_COPIES_NOT_SOUGHT = (
    "The splits were made without comparing pixels, so a resized or re-encoded copy of a "
    "validation or test photo may be in training."
)


@dataclass(frozen=True)
class Overview:
    name: str
    manifest: Manifest
    findings: Findings

    @property
    def pixels(self) -> bool:
        return bool(self.manifest.settings["output"]["pixels"])

    @property
    def limits(self) -> list[str]:
        copies = _COPIES_SOUGHT if self.manifest.is_free_of_copies else _COPIES_NOT_SOUGHT
        unchecked = (f"{one.name}. {one.unchecked}" for one in self.languages if one.unchecked)
        # A language that lost every row is not among `languages`.
        grounding = [NOT_GROUNDED] if self.manifest.grounds_only_english else []
        tasks = [_TASKS] if self.manifest.tasks else []
        faces = _FACES_BLURRED if self.manifest.is_blurred else _FACES_SHOWN
        return [*_LIMITS, *tasks, faces, copies, *grounding, *unchecked]

    @property
    def languages(self) -> list[LanguageRows]:
        return rows_by_language(self.findings.sums, self.manifest.grounds_only_english)

    @property
    def language_codes(self) -> list[str]:
        return [language.code for language in self.languages] or [ENGLISH]

    def columns(self, table: TableName) -> dict[str, Column]:
        manifest = self.manifest
        columns = columns_of(table, self.pixels, manifest.added_columns, manifest.format == "chat")
        if manifest.fit_version < FIT_VERSION and table != "tasks":
            name = "fit" if table == "alt_text" else "fits"
            return columns | {name: columns[name]._replace(meaning=_EARLIER_FITS[name])}
        return columns

    @property
    def rows(self) -> dict[TableName, dict[str, int]]:
        """The tables and splits that have rows, and how many."""
        rows: Counter[tuple[str, str]] = Counter()
        for shard in self.manifest.shards:
            rows[shard.table, shard.split] += shard.rows
        every = {t: {s.value: rows[t, s] for s in Split if rows[t, s]} for t in TABLE_NAMES}
        return {table: splits for table, splits in every.items() if splits}

    @property
    def is_parquet(self) -> bool:
        return self.manifest.format in ("parquet", "chat")

    @property
    def release(self) -> dict[str, str]:
        return {key: value for key, value in self.manifest.settings["release"].items() if value}

    def pattern(self, table: str, split: str = "*") -> str:
        return f"{table}/{split}-*{FORMATS[self.manifest.format][0]}"

    @property
    def split_by(self) -> str:
        return "site, or by category for one shop's feed" if self.manifest.has_feed else "site"

    @property
    def indexed_crawls(self) -> list[str]:
        """The crawls that were read through their URL index, and not in whole files."""
        return [name.partition(":")[2] for name in self.manifest.inputs if is_crawl(name)]

    @property
    def input_files(self) -> list[str]:
        return [path for path in self.manifest.inputs if not is_crawl(path)]

    @property
    def input_names(self) -> list[str]:
        """The names of the first few input files. Their folders are left out, as they are
        private."""
        return [files.name_of(path) for path in self.input_files[:_INPUTS_NAMED]]

    @property
    def changed_settings(self) -> list[str]:
        """The settings that differ from the defaults, as lines of a TOML file."""
        chosen = dict(_flat(self.manifest.settings))
        # The default image model depends on the languages.
        vision = (
            recipe.Settings(languages=chosen.get("languages", ["en"])).with_vision_model().vision
        )
        defaults = dict(_flat(recipe.Settings(vision=vision).model_dump(mode="json")))
        # A value is listed only if it differs from the default both before and after redaction.
        return [
            f"{name} = {json.dumps(shown)}"
            for name, shown in _flat(redacted_settings(self.manifest.settings))
            if defaults.get(name) not in (shown, chosen.get(name))
        ]

    @property
    def models(self) -> dict[str, str]:
        return {
            role: ", ".join(f"{name}: {without_folder(value)}" for name, value in identity.items())
            for role, identity in self.manifest.models.items()
        }


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
