"""removals.json: what must stay out of a dataset and of all that is made from it, by hashes."""

from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict

from imgsum.schemas.record import Record


class Removal(BaseModel):
    """What one entry of a block list has matched."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    names: list[str] = []
    """The hashed names of all that it matched, including photos' copies and listings' other
    URLs."""
    fingerprints: list[bytes] = []
    """The fingerprints of the photos that it matched, to find copies in later runs."""

    def merged(self, other: Self) -> "Removal":
        return Removal(
            names=sorted({*self.names, *other.names}),
            fingerprints=sorted({*self.fingerprints, *other.fingerprints}),
        )


class Removals(BaseModel):
    format_version: int = 1
    entries: dict[str, Removal] = {}
    """Keyed by the entry's hashed name."""


@dataclass(frozen=True, slots=True)
class Match(Record):
    """A hashed name that an entry of a block list has matched."""

    entry: str
    name: str
    fingerprint: bytes = b""
