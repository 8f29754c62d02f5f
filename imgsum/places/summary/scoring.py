"""Scores every sentence on its own, before any is chosen."""

import math
from collections import Counter
from dataclasses import dataclass, field

from imgsum.places.records import Document, Place
from imgsum.places.settings import SummarySettings
from imgsum.places.summary import cues
from imgsum.places.summary.repeats import Gram, Grams, grams
from imgsum.places.summary.vectors import Space, Vector, centroid, cosine
from imgsum.places.text import Names


@dataclass(eq=False, slots=True)
class Scored:
    text: str
    url: str
    vector: Vector
    grams: Grams
    features: dict[str, float]
    score: float = 0
    shared: dict[Gram, float] = field(default_factory=dict)
    """What each of its words and word pairs adds to the coverage of a caption that lacks it."""
    facts: set[str] = field(default_factory=set)
    dependent: bool = False
    """It cannot open a caption."""
    needs: "Scored | None" = None
    """The sentence that must come right before it."""


def score_sentences(
    documents: list[Document], settings: SummarySettings, query: str, place: Place | None
) -> list[Scored]:
    """The sentences that a summary could use, in the documents' order."""
    space = Space([text for document in documents for text in document.sentences])
    vectors = [[space.vector(text) for text in document.sentences] for document in documents]
    # A long document gets no more say than a short one.
    centre = centroid(centroid(document) for document in vectors)
    query_vector = space.vector(query if settings.mode == "query" else "")
    names = Names(place.names if place else [])
    scored: list[Scored] = []
    for document, own in zip(documents, vectors, strict=True):
        lead = centroid(own[: settings.lead_sentences])
        sentences = []
        for position, (text, vector) in enumerate(zip(document.sentences, own, strict=True)):
            features = {
                "centroid": cosine(vector, centre),
                "position": 1 / (1 + position),
                "lead": cosine(vector, lead),
                "query": cosine(vector, query_vector),
            }
            ngrams = grams(text, len(settings.repeat_weights))
            sentences.append(Scored(text, document.url, vector, ngrams, features))
        scored += _linked(sentences, names)
    _weigh(scored, settings)
    _share_out(scored, documents)
    if place:
        for sentence in scored:
            sentence.facts = cues.facts_in(sentence.text, place.kind)
            sentence.features["chatter"] = float(cues.is_chatter(sentence.text))
            sentence.score -= settings.chatter_weight * sentence.features["chatter"]
    return scored


def _linked(sentences: list[Scored], names: Names) -> list[Scored]:
    """Ties each dependent sentence to the one before it; without one, it is left out."""
    usable: list[Scored] = []
    it_is_the_place = False
    for sentence in sentences:
        sentence.dependent = cues.is_dependent(sentence.text) and not names.open(sentence.text)
        if not sentence.dependent:
            it_is_the_place = names.open(sentence.text)
        elif not usable:
            continue
        elif not (it_is_the_place and cues.opens_with_it(sentence.text)):
            it_is_the_place = False
            sentence.needs = usable[-1]
        usable.append(sentence)
    return usable


def _share_out(scored: list[Scored], documents: list[Document]) -> None:
    """A word or pair counts once for each other document that uses it, per word of its sentence."""
    own = {text: set().union(*grams(text, 2)) for d in documents for text in d.sentences}
    using = Counter(
        gram for d in documents for gram in set().union(*map(own.__getitem__, d.sentences))
    )
    for sentence in scored:
        # Without the centroid, short sentences of common words would win.
        unit = math.sqrt(sentence.features["centroid"]) / len(sentence.text.split())
        # Sorted, so that sums come out the same in every process.
        sentence.shared = {gram: (using[gram] - 1) * unit for gram in sorted(own[sentence.text])}
    best = max((sum(sentence.shared.values()) for sentence in scored), default=0) or 1
    for sentence in scored:
        sentence.shared = {gram: value / best for gram, value in sentence.shared.items() if value}
        sentence.features["coverage"] = sum(sentence.shared.values())


def _weigh(scored: list[Scored], settings: SummarySettings) -> None:
    weights = {
        "centroid": settings.centroid_weight,
        "position": settings.position_weight,
        "lead": settings.lead_weight,
        "query": settings.query_weight,
    }
    for name, weight in weights.items():
        # Each feature runs up to 1, so that the weights mean the same for any documents.
        best = max((sentence.features[name] for sentence in scored), default=0) or 1
        for sentence in scored:
            sentence.features[name] /= best
            sentence.score += weight * sentence.features[name]
