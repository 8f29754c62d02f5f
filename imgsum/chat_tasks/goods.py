"""Whether one photo's text could also be true of another photo, judged by words and labels."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from imgsum.filters.naming import form, heads, names_in
from imgsum.filters.text.splitting import keys_of
from imgsum.models.siglip.taxonomy import taxonomy
from imgsum.schemas.drops import Kind
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.samples import Photo, Sample

# A photo may well show any of this many of its labels.
_LIKELY_LABELS = 3


@dataclass(frozen=True, slots=True)
class Goods:
    """What is known of the goods in a photo. Each word is a `form`."""

    named: frozenset[str]
    """The main nouns of its texts and its best label, with their synonyms and narrower kinds."""
    mentioned: frozenset[str]
    """Every word of its texts, and the main nouns of its likely labels."""

    def __or__(self, other: "Goods") -> "Goods":
        return Goods(self.named | other.named, self.mentioned | other.mentioned)

    def differ_from(self, other: "Goods") -> bool:
        return self.named.isdisjoint(other.mentioned) and other.named.isdisjoint(self.mentioned)


def goods_in(photo: Photo, sample: Sample) -> Goods:
    text, best_label = sample.text or "", "".join(photo.labels[:1])
    # After a comma, a summary lists more goods, while a caption gives a colour or a size.
    subject = text if sample.kind is Kind.GROUP else text.partition(",")[0]
    goods = (sample.grounding and sample.grounding.word) or subject
    if sample.language == ENGLISH:
        nouns = heads(subject) | heads(goods) | heads((photo.caption or "").partition(",")[0])
        known = [*names_in(goods.lower(), _narrower())]
    else:
        nouns, known = words_in(goods), []
    # An unknown word, such as "Schuhe" on a boot, may be as broad as the label's whole family.
    of_label = _narrower() if known else _families()
    named = nouns.union(
        heads(best_label), of_label.get(form(best_label), ()), *(_narrower()[k] for k in known)
    )
    texts = " ".join(filter(None, [text, photo.caption, photo.name]))
    return Goods(named, words_in(texts).union(*map(heads, photo.labels[:_LIKELY_LABELS])))


def words_in(text: str) -> frozenset[str]:
    return frozenset(map(form, keys_of(text)))


@cache
def _narrower() -> dict[str, frozenset[str]]:
    """For each known kind of goods: the main nouns of it, its narrower kinds and their synonyms."""
    kinds, spellings = taxonomy(), defaultdict(list)
    for synonym, name in kinds.synonyms.items():
        spellings[name].append(synonym)
    found: dict[str, frozenset[str]] = {}
    for name in kinds.names:
        words = (word for kind in (name, *kinds.below(name)) for word in (kind, *spellings[kind]))
        nouns = frozenset[str]().union(*map(heads, words))
        found |= dict.fromkeys(map(form, [name, *spellings[name]]), nouns)
    return found


@cache
def _families() -> dict[str, frozenset[str]]:
    """For each known kind of goods: the main nouns of all kinds that share a broader word."""
    kinds, found = taxonomy(), dict(_narrower())
    for broader in kinds.names:
        for name in kinds.below(broader):
            found[form(name)] = found.get(form(name), frozenset()) | _narrower()[form(broader)]
    return found | {form(synonym): found[form(name)] for synonym, name in kinds.synonyms.items()}
