"""What a summarizer says of a group of photos."""

from dataclasses import dataclass

LOW_CONFIDENCE = 0.5


@dataclass(frozen=True, slots=True)
class Summary:
    text: str
    confidence: float | None
    """The chance that the text is right. None from a model that has no calibration file."""
    photos: int
    """How many photos it was made from."""
    note: str | None = None
    """A reason for doubt, such as photos unlike the training data."""


def doubt_at(confidence: float) -> str | None:
    """The note for a summary that gives no other reason for doubt."""
    return "the name is more likely wrong than right" if confidence < LOW_CONFIDENCE else None
