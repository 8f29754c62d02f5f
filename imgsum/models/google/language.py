"""Names, moderation and content categories from the Natural Language API."""

from collections.abc import Sequence

from google.cloud import language_v2 as api

from imgsum.models.google.service import Service, UnansweredError
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Entity, TextFacts
from imgsum.schemas.work import AnnotationRequest

_MAX_BYTES = 1_000_000


class _NaturalLanguage(Service):
    name = "Natural Language"

    def __init__(self, settings: Settings) -> None:
        google = settings.google
        super().__init__(api.LanguageServiceClient, google.language_endpoint, google)

    def check(self) -> None:
        self.check_with(self.client.classify_text, api.ClassifyTextRequest())

    def annotate(self, requests: Sequence[AnnotationRequest]) -> list[TextFacts]:
        return [self._annotation(request.text or "", request.language) for request in requests]

    def _annotation(self, text: str, language: str) -> TextFacts:
        # A lone surrogate becomes one "?", so offsets hold.
        content = text.encode(errors="replace")
        if len(content) > _MAX_BYTES:
            return TextFacts(error=f"longer than the API's {_MAX_BYTES:,} bytes")
        # The language is stated, since short texts are often detected as one that the API refuses.
        document = api.Document(
            content=content.decode(), type_="PLAIN_TEXT", language_code=language
        )
        try:
            return self._facts(document)
        except UnansweredError as failure:
            return TextFacts(error=str(failure))

    def _facts(self, document: api.Document) -> TextFacts:
        raise NotImplementedError


class GoogleLanguage(_NaturalLanguage):
    """For titles and captions. `categories` holds moderation's scores."""

    def _facts(self, document: api.Document) -> TextFacts:
        request = api.AnnotateTextRequest(
            document=document,
            features={"extract_entities": True, "moderate_text": True},
            encoding_type=api.EncodingType.UTF32,
        )
        reply = self.call(self.client.annotate_text, request)
        scores = {found.name: found.confidence for found in reply.moderation_categories}
        if "Profanity" not in scores:
            return TextFacts(error="the answer holds no moderation")
        names = [
            _name(mention, entity)
            for entity in reply.entities
            for mention in entity.mentions
            # Common nouns, the goods themselves, are entities too.
            if mention.type_ == api.EntityMention.Type.PROPER
        ]
        return TextFacts(sorted(names, key=lambda name: name.start), categories=scores)


class GoogleCategories(_NaturalLanguage):
    """For the text of pages."""

    def _facts(self, document: api.Document) -> TextFacts:
        reply = self.call(self.client.classify_text, api.ClassifyTextRequest(document=document))
        return TextFacts(categories={found.name: found.confidence for found in reply.categories})


def _name(mention: api.EntityMention, entity: api.Entity) -> Entity:
    start = mention.text.begin_offset
    label = getattr(entity.type_, "name", "OTHER")  # a type newer than the library is a number
    return Entity(start, start + len(mention.text.content), label, mention.probability or 1.0)
