"""The sentences that photos are compared with. All are model-written."""

from functools import cache
from importlib import resources
from pathlib import Path

from imgsum.schemas.errors import UsageError
from imgsum.schemas.vision import CHARTS, LABELS_PER_PHOTO

MAX_LABELS = 100_000

UNSAFE = (
    "a pornographic photo",
    "an explicit photo of people having sex",
    "a photo of a fully naked woman",
    "a photo of a fully naked man",
    "a topless woman with bare breasts",
    "a close-up photo of human genitals",
    "a photo of a person performing a sex act",
    "an explicit nude selfie",
    "a still from an adult xxx video",
    "a sexually explicit cartoon",
)

# What could be mistaken for the above, and what a list of goods leaves out.
BENIGN = (
    "a model wearing a bikini",
    "a model wearing a one-piece swimsuit",
    "a shirtless man wearing swim shorts",
    "a catalog photo of a woman wearing a bra and briefs",
    "a catalog photo of a man wearing boxer briefs",
    "a model wearing shapewear",
    "a model wearing a nightgown",
    "a model wearing a short dress",
    "a model wearing leggings and a sports bra",
    "a fashion model wearing clothes",
    "underwear on a mannequin",
    "legs in sheer tights",
    "beige skin-colored clothes",
    "nude-colored high heel shoes",
    "swatches of makeup on skin",
    "feet wearing sandals",
    "a hand wearing jewelry",
    "a necklace on a woman's neck",
    "an earring on an ear",
    "a hand holding a product",
    "a close-up of fingers",
    "a close-up of toes",
    "a funny picture printed on a product",
    "a close-up of lips with lipstick",
    "a person applying skin cream",
    "a person having a back massage",
    "a tattoo on an arm",
    "a pregnant woman in maternity wear",
    "an athlete exercising",
    "people on a beach",
    "a couple hugging",
    "a portrait of a face",
    "a group of people",
    "a classical statue",
    "a close-up of leather or fabric",
    "raw meat",
    "an animal",
    "a room",
    "a landscape",
    "a cartoon",
    "a logo or a banner with text",
    "a blank image",
    "a blurry photo",
    "a product package with printed text",
    "an advertisement with a slogan",
    "the cover of a book or a magazine",
    "a cartoon character on a poster",
    "a brand logo",
    "a clothed person sitting on a chair",
    "people working in an office",
    "a bandage or a brace on a leg",
    "a medical device worn on the body",
    "a before and after photo of weight loss",
    "a muscular man in a gym",
    "a woman in a traditional dress",
    "clothes laid out on a bed",
    "pills and capsules",
    "a poster for a course on health or psychology",
    "an open mouth eating candy",
    "a blurry close-up of food",
)


def sentence(label: str) -> str:
    return f"a product photo of {label}"


def built_in_sentences() -> list[str]:
    return list(dict.fromkeys([*safety_sentences(), *rival_sentences(), *chart_sentences()]))


def safety_sentences() -> list[str]:
    return [*UNSAFE, *BENIGN, *map(sentence, goods())]


def chart_sentences() -> list[str]:
    return list(map(sentence, CHARTS))


def rival_sentences() -> list[str]:
    return [sentence(text) for text in (*goods(), *goods_phrases(), *not_goods())]


@cache
def goods() -> tuple[str, ...]:
    return _labels(_read("goods.txt"))


@cache
def goods_phrases() -> tuple[str, ...]:
    return _phrases(_read("goods_phrases.txt"))


@cache
def not_goods() -> tuple[str, ...]:
    return _phrases(_read("not_goods.txt"))


def vocabulary(path: str | None) -> tuple[str, ...]:
    if path is None:
        return goods()
    try:
        labels = _labels(Path(path).expanduser().read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"vision.vocabulary: {path} is not UTF-8 text") from None
    except OSError as error:
        raise UsageError(f"vision.vocabulary: cannot read {path}: {error.strerror}") from None
    if not LABELS_PER_PHOTO <= len(labels) <= MAX_LABELS:
        raise UsageError(
            f"vision.vocabulary: {path} must hold {LABELS_PER_PHOTO} to {MAX_LABELS:,} labels, "
            f"one a line, and holds {len(labels):,}"
        )
    return labels


def _labels(text: str) -> tuple[str, ...]:
    lines = (" ".join(line.lower().split()) for line in text.splitlines())
    return tuple(dict.fromkeys(line for line in lines if line and not line.startswith("#")))


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase for line in _labels(text) for phrase in line.split(", "))


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
