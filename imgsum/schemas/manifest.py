"""manifest.json: what a finished scan or build holds."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from imgsum.schemas.credentials import recorded_name, recorded_values
from imgsum.schemas.drops import Kind
from imgsum.schemas.estimate import Estimate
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
    table: Literal["groups", "alt_text"]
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
    """Formats 1 and 2 do not state it."""


@dataclass(frozen=True, slots=True)
class InputMark:
    """What a later run knows an input by. All but the size are hashes, and empty if unknown."""

    place: str
    name: str
    size: int | None
    ends: str
    """Of a local file's first and last bytes."""
    start: str
    """Of the first bytes that an http(s) server gave."""


class AddedColumn(BaseModel):
    """A column of a user's step."""

    model_config = ConfigDict(frozen=True)

    of: Literal["page", "photo", "group", "pair"]
    """What it describes. In a group, a photo's column is a list, parallel to the photos."""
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
    """Each with its meaning."""
    columns: list[str] = []
    own: Literal["page", "photo", "group", "pair"] | None = None
    """For a user's step: what it looks at."""


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    tool: Literal["imgsum"] = "imgsum"
    format_version: int = FORMAT_VERSION
    tool_version: str = ""
    command: Literal["scan", "build"] = "build"
    id: str = ""
    """Names the dataset wherever it lies, and stays when it is made again in its folder."""
    fingerprint: str = ""
    """Of the inputs, settings and models: a run with the same one has nothing to do."""
    settings: dict[str, Any] = {}
    models: dict[str, dict[str, str]] = {}
    embedding: EmbeddingModel | None = None
    fit_version: int = 1
    """What `fit` and `fits` mean. Version 1 has another scale, and often scores only a label."""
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
    """For an export: whether its splits were made with every photo's pixels at hand."""
    damaged_inputs: list[str] = []
    """The files that could be read only in part."""
    format: Literal["parquet", "tfrecord", "webdataset", "chat"] = "parquet"
    counts: dict[Kind, Tally] = Field(default_factory=dict)
    images_in_crawl: int = 0
    """Image records in the inputs and in fetched/, wanted or not."""
    shards: list[Shard] = []
    files: list[TableFile] = []
    descriptions: list[TableFile] = []
    """The card, the report and the Croissant metadata. Formats 1 and 2 list none."""
    steps: list[StepRecord] = []
    photos_replaced: int = 0
    """How often a user's step changed a photo."""
    signals: list[str] = []
    """The opt-outs that were checked for every row."""
    removals: int = 0
    """How many entries removals.json holds."""
    added_columns: list[AddedColumn] = []
    columns: dict[str, list[str]] = {}
    """By table: those that each of its files has. The manifests of 0.1.0 and 0.2.0 name none."""
    recoverable: dict[str, int] = {}
    """By CHANGE/groups, /photos and /pairs: the most that a change of settings would bring back."""
    estimate: Estimate | None = None
    """For the whole input, after a run on a sample of it."""

    @field_validator("settings", "models", "inputs", "damaged_inputs")
    @classmethod
    def _without_credentials(cls, value: Any) -> Any:
        """Also when a manifest is read, since those of formats 1 and 2 may hold some."""
        shown = recorded_values(value)
        return list(map(recorded_name, shown)) if isinstance(shown, list) else shown

    @property
    def identity(self) -> str:
        """Formats 1 and 2 have no id. An id is the dataset's first fingerprint."""
        return self.id or self.fingerprint

    @property
    def tables(self) -> list[Shard | TableFile]:
        return [*self.shards, *self.files]

    @property
    def is_export(self) -> bool:
        return bool(self.sources)

    @property
    def is_free_of_copies(self) -> bool:
        """Whether resized copies of held-out photos were taken out of training."""
        if self.copies_sought is not None:
            return self.copies_sought
        # Format 1 looked for none. An export of format 2 that holds photos had all of them.
        return self.format_version > 1 and (not self.is_export or self.settings["output"]["pixels"])
