"""Settings for reading archives."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from imgsum.schemas.settings.section import MB, Seconds, Section


class InputSettings(Section):
    max_files: PositiveInt | None = None
    """Read only a seeded sample of this many files."""
    seed: int = 0
    """The seed of that sample."""
    commoncrawl_url: Annotated[str, Field(min_length=1)] = "https://data.commoncrawl.org"
    """The URL, bucket or folder that holds Common Crawl's `crawl-data/`."""
    part_bytes: Annotated[int, Field(ge=1024)] = 32 * MB
    """Local WARC files are cut into parts of about this size, which are read in parallel."""
    max_body_bytes: Annotated[int, Field(ge=1024, le=1024 * MB)] = 32 * MB
    """The largest page or image that is read, as stored and once decoded."""
    retries: NonNegativeInt = 12
    """Further attempts, in a row without progress, to read a file over HTTP."""
    backoff: Annotated[NonNegativeFloat, Field(le=3600)] = 1.0
    """Seconds before the first of them. The wait doubles, up to 64 times this."""
    timeout: Seconds = 60.0
    """Seconds of silence after which a file's connection counts as broken."""
