"""The settings that several steps share. recipe.py adds the steps' own sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from imgsum.schemas.languages import ENGLISH, Languages, is_english_only
from imgsum.schemas.settings.dataset import (
    GroupSettings,
    OutputSettings,
    SiteSettings,
)
from imgsum.schemas.settings.feed import FeedSettings
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.schemas.settings.google import GoogleSettings
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.settings.input import InputSettings
from imgsum.schemas.settings.llm import LlmSettings
from imgsum.schemas.settings.pages import PageSettings
from imgsum.schemas.settings.records import RecordLimits
from imgsum.schemas.settings.release import ReleaseSettings
from imgsum.schemas.settings.section import Section
from imgsum.schemas.settings.text import AltTextSettings, LanguageSettings, SummarySettings
from imgsum.schemas.settings.vision import MULTILINGUAL, SafetySettings, VisionSettings


class Settings(Section):
    recipe: Literal["paper", "full"] = "paper"
    """`full` converts images, takes summaries from headings and captions from names, and adds
    products/."""
    strict: bool = False
    """Follow the paper strictly: a failing image drops its group; the goods must match a label."""
    languages: Languages = [ENGLISH]
    """The languages of the pages to take, as ISO 639-1 codes, or `"all"`."""
    block: Annotated[str, Field(min_length=1)] | None = None
    """A file of domains, URLs and image SHA-256s to remove permanently, one per line."""
    unblock: Annotated[str, Field(min_length=1)] | None = None
    """A file of entries to take off the dataset's block list."""
    steps: list[str] = []
    """Custom steps, each as `package.module:name`."""
    input: InputSettings = InputSettings()
    feed: FeedSettings = FeedSettings()
    records: RecordLimits = RecordLimits()
    sites: SiteSettings = SiteSettings()
    pages: PageSettings = PageSettings()
    summary: SummarySettings = SummarySettings()
    alt_text: AltTextSettings = AltTextSettings()
    language: LanguageSettings = LanguageSettings()
    llm: LlmSettings = LlmSettings()
    fetch: FetchSettings = FetchSettings()
    images: ImageLimits = ImageLimits()
    groups: GroupSettings = GroupSettings()
    vision: VisionSettings = VisionSettings()
    safety: SafetySettings = SafetySettings()
    google: GoogleSettings = GoogleSettings()
    output: OutputSettings = OutputSettings()
    release: ReleaseSettings = ReleaseSettings()

    def shared(self) -> "Settings":
        """Without the steps' own sections, for a process that must not import the steps."""
        return Settings.model_construct(**{n: getattr(self, n) for n in Settings.model_fields})

    def with_vision_model(self) -> Self:
        """With an image model that reads other languages, if there are any and no model is set."""
        vision = self.vision
        if is_english_only(self.languages) or ":" in vision.backend:
            return self
        given = vision.model_dump(exclude_unset=True)
        if given.get("model", MULTILINGUAL["model"]).partition("@")[0] != MULTILINGUAL["model"]:
            return self
        return self.model_copy(update={"vision": VisionSettings(**MULTILINGUAL | given)})

    @model_validator(mode="after")
    def _full_recipe_converts(self) -> Self:
        if self.recipe == "full":
            # It does not count as set by the user, since a flag may yet choose the other recipe.
            values = dict(self.images) | {"convert": True}
            images = ImageLimits.model_construct(self.images.model_fields_set, **values)
            object.__setattr__(self, "images", images)
        return self

    @model_validator(mode="after")
    def _share_contact(self) -> Self:
        if self.fetch.contact and not self.input.contact:
            shared = self.input.model_copy(update={"contact": self.fetch.contact})
            object.__setattr__(self, "input", shared)  # the model is frozen
        return self
