"""Reads the built-in labels and those of users."""

from collections.abc import Iterator
from importlib.resources import files

from pydantic import BaseModel, ValidationError

from imgsum.engine.progress import note
from imgsum.filters.text.labels import marks_of_label
from imgsum.filters.urls import host_of, site_of
from imgsum.schemas.errors import UsageError
from imgsum.schemas.text import Evidence, ShopText, TextKind
from imgsum.storage.user_file import read_user_text
from imgsum.tagger_training.crawled import Crawled, text_id
from imgsum.tagger_training.examples import Example, check_length
from imgsum.tagger_training.shops import marked_examples

_LABELS = files(__package__) / "labels"
_MOST_FAULTS_SHOWN = 5


class _Row(BaseModel):
    text: str
    label: str | None
    names: list[str] = []
    kind: TextKind = TextKind.NAME
    url: str = ""
    language: str = ""


def written_examples() -> list[Example]:
    """The texts of made-up shops, which are model-written."""
    found = sorted((_LABELS / "written").iterdir(), key=lambda file: file.name)
    return [e for file in found for e in marked_examples(file.read_text("utf-8"), file.name)]


def hard_examples() -> list[Example]:
    """Model-written texts of the kinds that a tagger trained on the others gets wrong."""
    return marked_examples((_LABELS / "hard.txt").read_text("utf-8"), "hard.txt")


def crawled_examples(crawled: Crawled) -> list[Example]:
    """The crawl's texts that have a built-in label. Those are model-labelled, and are stored by
    `text_id`, since the texts belong to the shops."""
    lines = (_LABELS / "crawled.txt").read_text("utf-8").splitlines()
    labels = dict(line.split() for line in lines if not line.startswith("#"))
    found = ((crawled[key], marks) for key, marks in labels.items() if key in crawled)
    return [Example(text, marks, language) for (text, language), marks in found]


def users_examples(path: str, crawled: Crawled) -> list[Example]:
    """A file of marked texts, or of JSON lines."""
    content = read_user_text(path, "labels")
    if content.lstrip().startswith("{"):
        examples = list(_json_examples(content, path, crawled))
    else:
        examples = marked_examples(content, path)
    if not examples:
        raise UsageError(f"{path} holds no label that can be used")
    return examples


def _json_examples(content: str, path: str, crawled: Crawled) -> Iterator[Example]:
    faults = []
    for number, line in enumerate(content.split("\n"), 1):
        try:
            if line.strip():
                yield _example(_Row.model_validate_json(line), crawled)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise UsageError(f"{path}, line {number}: {cause}") from None
        except ValueError as error:
            faults.append(f"line {number}: {error}")
    if faults:
        note(f"Left out {len(faults):,} of {path}: {'; '.join(faults[:_MOST_FAULTS_SHOWN])}.")


def _example(row: _Row, crawled: Crawled) -> Example:
    check_length(row.text)
    alone = ShopText(row.text, row.kind, Evidence(host_of(row.url))), row.language
    text, language = crawled.get(text_id(site_of(row.url), row.kind, row.text), alone)
    marks = marks_of_label(text.text, row.label, row.names)
    return Example(text, marks, row.language or language)
