"""Settings for what one page or image may cost."""

from typing import Annotated

from pydantic import Field

from imgsum.schemas.settings.section import MB, Seconds, Section


class RecordLimits(Section):
    max_memory_bytes: Annotated[int, Field(ge=64 * MB)] = 1280 * MB
    """The memory that reading one page or image may take, beyond what its process already holds."""
    max_cpu_seconds: Seconds = 20.0
    """The CPU time that reading one page or image may take. Time spent waiting does not count."""
