"""CIDEr, BLEU-4 and ROUGE-L for one reference a text, with pycocoevalcap's conventions."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

Words = Sequence[str]
Gram = tuple[str, ...]

_ORDERS = (1, 2, 3, 4)
_CIDER_LENGTH_SIGMA = 6.0
_ROUGE_BETA = 1.2


@dataclass(frozen=True, slots=True)
class Scores:
    cider: float
    bleu4: float
    rouge_l: float
    exact: float
    """The share of summaries that are word for word the reference."""


def score(summaries: Sequence[str], references: Sequence[str]) -> Scores:
    """Texts are put in lower case and split at white space."""
    pairs = [
        (summary.lower().split(), reference.lower().split())
        for summary, reference in zip(summaries, references, strict=True)
    ]
    return Scores(
        cider=_cider(pairs),
        bleu4=_bleu(pairs),
        rouge_l=fmean(_rouge_l(*pair) for pair in pairs),
        exact=fmean(summary == reference for summary, reference in pairs),
    )


def _grams(words: Words, order: int) -> Counter[Gram]:
    return Counter(tuple(words[i : i + order]) for i in range(len(words) - order + 1))


def _cider(pairs: Sequence[tuple[Words, Words]]) -> float:
    """CIDEr-D: clipped tf-idf cosines, less a penalty for a wrong length."""
    holders = Counter(g for _, reference in pairs for n in _ORDERS for g in _grams(reference, n))

    def weights(words: Words, order: int) -> dict[Gram, float]:
        return {
            gram: count * math.log(len(pairs) / max(holders[gram], 1))
            for gram, count in _grams(words, order).items()
        }

    def similarity(summary: Words, reference: Words, order: int) -> float:
        ours, theirs = weights(summary, order), weights(reference, order)
        shared = sum(min(ours[g], theirs[g]) * theirs[g] for g in ours if g in theirs)
        if not shared:
            return 0.0
        cosine = shared / (math.hypot(*ours.values()) * math.hypot(*theirs.values()))
        gap = len(summary) - len(reference)
        return cosine * math.exp(-(gap**2) / (2 * _CIDER_LENGTH_SIGMA**2))

    return 10 * fmean(similarity(*pair, order) for pair in pairs for order in _ORDERS)


def _bleu(pairs: Sequence[tuple[Words, Words]]) -> float:
    def ratio(part: int, whole: int) -> float:
        return (part + 1e-15) / (whole + 1e-9)  # pycocoevalcap's guard against zero

    precision = 1.0
    for order in _ORDERS:
        grams = [(_grams(summary, order), _grams(reference, order)) for summary, reference in pairs]
        right = sum((ours & theirs).total() for ours, theirs in grams)
        precision *= ratio(right, sum(ours.total() for ours, _ in grams))
    length = ratio(sum(len(pair[0]) for pair in pairs), sum(len(pair[1]) for pair in pairs))
    return math.pow(precision, 1 / len(_ORDERS)) * math.exp(min(1 - 1 / length, 0))


def _rouge_l(summary: Words, reference: Words) -> float:
    common = _longest_common_subsequence(summary, reference)
    if not common:
        return 0.0
    precision, recall = common / len(summary), common / len(reference)
    return (1 + _ROUGE_BETA**2) * precision * recall / (recall + _ROUGE_BETA**2 * precision)


def _longest_common_subsequence(first: Words, second: Words) -> int:
    above = [0] * (len(second) + 1)
    for word in first:
        row = [0]
        for i, other in enumerate(second):
            row.append(above[i] + 1 if word == other else max(above[i + 1], row[i]))
        above = row
    return above[-1]
