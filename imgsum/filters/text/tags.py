"""What the entity model found in a text."""

from imgsum.filters.text.draft import Draft, Word, Words
from imgsum.schemas.text import Entity

_PEOPLE = ("PER", "PERSON")


class Tags:
    """The entities of a text. `consulted` records whether a rule asked for them, since a text whose
    rules never do need not be sent to the model."""

    def __init__(self, entities: list[Entity], min_score: float) -> None:
        self._entities = [entity for entity in entities if entity.score >= min_score]
        self.consulted = False

    def entity_of(self, word: Word, draft: Draft, *, person: bool = False) -> Words:
        """The words of the entity that holds this word, if any does."""
        self.consulted = True
        for entity in self._entities:
            holds = entity.start < word.end and word.start < entity.end
            if holds and (entity.label in _PEOPLE or not person):
                return draft.between(entity.start, entity.end)
        return []
