"""Settings for reading archives."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from imgsum.schemas.settings.section import MB, Seconds, Section

COMMON_CRAWL_URL = "https://data.commoncrawl.org"


class InputSettings(Section):
    max_files: PositiveInt | None = None
    """Read only a seeded sample of this many files."""
    index: bool = False
    """Read only a Common Crawl's likely listings, which its URL index finds. The full recipe adds
    likely product pages."""
    max_pages: PositiveInt | None = None
    """With `index`, read only a seeded sample of this many pages, spread over sites."""
    seed: int = 0
    """The seed for `max_files` and `max_pages`."""
    commoncrawl_url: Annotated[str, Field(min_length=1)] = COMMON_CRAWL_URL
    """The URL, bucket or folder that holds Common Crawl's `crawl-data/` and `cc-index/`."""
    rate: Annotated[float, Field(ge=0.01)] = 8.0
    """With `index`, the most requests a second to an http(s) `commoncrawl_url`, by all workers."""
    contact: Annotated[str, Field(pattern=r"^[ -~]*$", max_length=200)] = ""
    """Shown in the User-Agent to the servers of inputs. Empty means `fetch.contact`."""
    part_bytes: Annotated[int, Field(ge=1024)] = 32 * MB
    """Local WARC files are cut into parts of about this size, which are read in parallel."""
    max_body_bytes: Annotated[int, Field(ge=1024, le=1024 * MB)] = 32 * MB
    """The largest page or image that is read, as stored and once decoded."""
    retries: NonNegativeInt = 12
    """The most retries in a row, without progress, when reading a file over HTTP."""
    backoff: Annotated[NonNegativeFloat, Field(le=3600)] = 1.0
    """Seconds before the first retry. The wait doubles, up to 64 times this."""
    timeout: Seconds = 60.0
    """Seconds of silence after which a file's connection counts as broken."""

    @model_validator(mode="after")
    def _one_kind_of_sample(self) -> Self:
        if self.max_pages and not self.index:
            raise ValueError("--max-pages samples the URL index: add --index")
        if self.max_files and self.index:
            raise ValueError("--index reads pages, not whole files: sample with --max-pages")
        return self
