"""manifest.json: what a finished scan or build holds."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from imgsum.schemas.credentials import recorded_name, recorded_values
from imgsum.schemas.drops import Kind
from imgsum.schemas.estimate import Estimate
from imgsum.schemas.feeds import SPLIT_KEY
from imgsum.schemas.samples import Split
from imgsum.schemas.vision import EmbeddingModel

FORMAT_VERSION = 3
FIT_VERSION = 2


class Tally(BaseModel):
    """For one kind of thing: found = kept + all dropped."""

    found: int = 0
    kept: int = 0
    dropped: dict[str, int] = {}


@dataclass(frozen=True, slots=True)
class Shard:
    path: str
    """Relative to the dataset's folder."""
    table: Literal["groups", "alt_text", "products", "tasks"]
    split: Split
    rows: int
    bytes: int
    sha256: str


@dataclass(frozen=True, slots=True)
class TableFile:
    """A file of pages/ or audit/, or one that describes the dataset."""

    path: str
    bytes: int
    sha256: str
    rows: int | None = None
    """None in formats 1 and 2."""


@dataclass(frozen=True, slots=True)
class InputMark:
    """Lets a later run recognise an input. All but the size are hashes, and empty if unknown."""

    place: str
    name: str
    size: int | None
    ends: str
    """The hash of a local file's first and last bytes."""
    start: str
    """The hash of the first bytes that an http(s) server gave."""


class AddedColumn(BaseModel):
    """A column that a step adds to groups/, alt_text/ or products/."""

    model_config = ConfigDict(frozen=True)

    of: Literal["page", "photo", "group", "pair", "product"]
    """What it describes. In a group or a product, a photo's column is a list."""
    name: str
    type: Literal["bool", "int", "float", "str"]
    is_list: bool = False
    meaning: str = ""


class StepRecord(BaseModel):
    """A step that the build ran."""

    name: str
    version: int
    about: str
    settings: list[str] = []
    reasons: dict[str, str] = {}
    """Each drop reason with its meaning."""
    columns: list[str] = []
    own: Literal["page", "photo", "group", "pair", "product"] | None = None
    """The kind of a custom step, or None for a built-in one."""


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    tool: Literal["imgsum"] = "imgsum"
    format_version: int = FORMAT_VERSION
    tool_version: str = ""
    command: Literal["scan", "build"] = "build"
    id: str = ""
    """Identifies the dataset. It stays the same when the folder is moved or built again."""
    fingerprint: str = ""
    """A hash of the inputs, settings and models. A run with the same hash has nothing to do."""
    settings: dict[str, Any] = {}
    models: dict[str, dict[str, str]] = {}
    embedding: EmbeddingModel | None = None
    fit_version: int = 1
    """What `fit` and `fits` mean. Version 1 has another scale, and often scores only a label."""
    grounds_only_english: bool = False
    """Whether other languages were taken, though grounding is not known to read them."""
    inputs: list[str] = []
    input_marks: list[InputMark] = []
    """For a scan or build: parallel to `inputs`."""
    sources: list[str] = []
    """For an export: the names of the datasets that it was made from."""
    source_ids: list[str] = []
    """Parallel to `sources`."""
    splits_format: int | None = None
    """For an export that kept its dataset's splits: the format whose rules made them."""
    copies_sought: bool | None = None
    """For an export: whether it had every photo's pixels, and so could search for copies."""
    damaged_inputs: list[str] = []
    """The files that could be read only in part."""
    format: Literal["parquet", "tfrecord", "webdataset", "chat"] = "parquet"
    counts: dict[Kind, Tally] = Field(default_factory=dict)
    images_in_crawl: int = 0
    """Image records in the inputs and in fetched/, wanted or not."""
    shards: list[Shard] = []
    tasks: dict[str, int] = {}
    """The number of rows of each chosen task. If any was chosen, all shards are of tasks/."""
    files: list[TableFile] = []
    descriptions: list[TableFile] = []
    """The card, the report and the Croissant metadata. Formats 1 and 2 list none."""
    steps: list[StepRecord] = []
    photos_replaced: int = 0
    """How many times a custom step replaced a photo."""
    signals: list[str] = []
    """The opt-outs that were checked for every row."""
    removals: int = 0
    """How many entries removals.json holds."""
    added_columns: list[AddedColumn] = []
    columns: dict[str, list[str]] = {}
    """The column names of each table. Empty in the manifests of 0.1.0 and 0.2.0."""
    recoverable: dict[str, int] = {}
    """The most that each change of settings would bring back, as CHANGE/groups, /photos, /pairs."""
    llm_answers: dict[str, int] = {}
    """How many of a language model's answers were `valid` or `invalid`, or `failed` to come."""
    estimate: Estimate | None = None
    """After a run on a sample: what the whole input would give and cost."""

    @field_validator("settings", "models", "inputs", "damaged_inputs")
    @classmethod
    def _without_credentials(cls, value: Any) -> Any:
        """Also runs when a manifest is read, since formats 1 and 2 may hold credentials."""
        shown = recorded_values(value)
        return list(map(recorded_name, shown)) if isinstance(shown, list) else shown

    @property
    def identity(self) -> str:
        """The dataset's id, which is its first fingerprint. Formats 1 and 2 have only the
        latter."""
        return self.id or self.fingerprint

    @property
    def tables(self) -> list[Shard | TableFile]:
        return [*self.shards, *self.files]

    @property
    def is_full(self) -> bool:
        """Whether it was made by the full recipe, which formats 1 and 2 did not have."""
        return self.settings.get("recipe") == "full"

    @property
    def has_feed(self) -> bool:
        """Whether a feed went into the dataset, or into one that it was exported from."""
        return any(column.name == SPLIT_KEY for column in self.added_columns)

    @property
    def is_blurred(self) -> bool:
        return bool(self.settings.get("images", {}).get("blur_faces"))

    @property
    def is_export(self) -> bool:
        return bool(self.sources)

    @property
    def is_free_of_copies(self) -> bool:
        """Whether resized copies of held-out photos were taken out of training."""
        if self.copies_sought is not None:
            return self.copies_sought
        # Format 1 did not search for copies. A format 2 export did if it holds photos.
        return self.format_version > 1 and (not self.is_export or self.settings["output"]["pixels"])
