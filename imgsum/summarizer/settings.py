"""Settings of the summarizer. The defaults are the small preset."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.section import Section

Chance = Annotated[float, Field(ge=0, lt=1)]
Averaging = Literal["none", "fixed", "dense", "self-attention"]


class FeatureSettings(Section):
    dimensions: NonNegativeInt = 64
    """PCA reduces embeddings to this many dimensions. 0 keeps them all."""
    averaging: Averaging = "fixed"
    """How a group's embeddings are averaged into one input of the encoder."""
    deviation: bool = False
    """Give the encoder the standard deviation of the embeddings too."""
    individual: bool = False
    """Give the encoder each photo's embedding too."""
    max_photos: PositiveInt = 64
    """The model reads this many photos of a group, the first."""
    dense_photos: PositiveInt = 32
    """Dense averaging weighs this many photos of a group, the first."""
    attention_size: PositiveInt = 64
    """The size of the queries and keys in self-attention averaging."""

    @model_validator(mode="after")
    def _sees_photos(self) -> Self:
        if self.averaging == "none" and not self.individual:
            raise ValueError('averaging = "none" needs individual = true')
        return self


class NetworkSettings(Section):
    width: PositiveInt = 128
    """The size of the Transformer's hidden states."""
    layers: PositiveInt = 1
    """The number of layers in the encoder, and in the decoder."""
    heads: PositiveInt = 4
    """The number of attention heads."""
    feedforward: PositiveInt = 256
    """The inner size of the feed-forward blocks."""
    dropout: Chance = 0.1
    """The Transformer's dropout."""

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class TextSettings(Section):
    vocabulary: PositiveInt = 4000
    """WordPiece stops adding tokens at this many."""
    min_count: PositiveInt = 1
    """A token that is rarer than this in the training text is unknown."""
    max_tokens: PositiveInt = 32
    """Texts are cut to this many tokens."""
    beam_size: PositiveInt = 4
    """The width of the beam search."""


class TrainingSettings(Section):
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Decides the first weights, the order of the data, and all dropout."""
    steps: NonNegativeInt = 1500
    """The most steps on groups. 0 leaves the end to early stopping alone."""
    pretrain: bool = True
    """Train on the alt-text pairs first."""
    pretrain_steps: NonNegativeInt = 500
    """The most steps on alt-text pairs. 0 leaves the end to early stopping alone."""
    learning_rate: PositiveFloat = 1e-3
    """Adam's learning rate."""
    decay: bool = True
    """Lower the learning rate in a straight line, to zero at the most steps."""
    batch_size: PositiveInt = 32
    """Examples in one step."""
    micro_batch_size: PositiveInt = 128
    """Examples in memory at once. Gradients of a larger batch are added up."""
    photo_dropout: Chance = 0.3
    """The chance that a photo is left out of its group for one step."""
    validate_every: PositiveInt = 100
    """Steps between validations, and between checkpoints."""
    patience: PositiveInt = 600
    """Stop when validation CIDEr has not risen for this many steps."""
    min_validation: Annotated[int, Field(ge=2)] = 50
    """With fewer validation groups, CIDEr is too noisy to choose by: the last step is kept."""
    max_validation: PositiveInt = 500
    """Validate on at most this many groups."""
    fit_rows: PositiveInt = 20_000
    """The PCA and the vocabulary are fitted on at most this many rows of each training table."""
    shuffle_rows: PositiveInt = 4096
    """Rows that are held in memory and shuffled together."""
    threads: NonNegativeInt = 1
    """CPU threads, of which a small network needs only one. 0 leaves the choice to PyTorch."""


class ModelSettings(Section):
    """Every setting of a summarizer and its training."""

    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    text: TextSettings = TextSettings()
    training: TrainingSettings = TrainingSettings()


PRESETS = {
    "small": ModelSettings(),
    # The paper names BERT but gives no sizes, so the network and vocabulary are BERT-Base's.
    "paper": ModelSettings(
        features=FeatureSettings(dimensions=64, averaging="dense", deviation=True),
        network=NetworkSettings(width=768, layers=12, heads=12, feedforward=3072, dropout=0.1),
        text=TextSettings(vocabulary=30_522, min_count=10, max_tokens=32, beam_size=4),
        training=TrainingSettings(
            steps=0,
            pretrain_steps=0,
            learning_rate=2e-5,
            decay=False,
            batch_size=1024,
            photo_dropout=0.0,
            validate_every=2000,
            patience=100_000,
            max_validation=5000,
            fit_rows=5_000_000,
            shuffle_rows=16_384,
            threads=0,
        ),
    ),
}


def preset_settings(name: str) -> ModelSettings:
    if name not in PRESETS:
        raise UsageError(f"unknown preset {name!r}: choose {' or '.join(PRESETS)}")
    return PRESETS[name]
