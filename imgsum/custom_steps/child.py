"""What runs inside the child process that holds a user's step."""

import io
import pickle
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from PIL import Image

from imgsum.custom_steps.bases import PhotoStep
from imgsum.custom_steps.checked import CheckedStep, Result
from imgsum.extract.images import convert
from imgsum.extract.images.image import read_photo, with_notices_of
from imgsum.schemas.errors import DamagedWorkError
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure

# The process serves one step for all its life.
_held: tuple[CheckedStep, Any]


def set_up(checked: CheckedStep) -> Result | None:
    """Loads the step and calls its `setup`. Returns the failure, or None."""
    global _held
    try:
        for module in checked.modules - {"__main__"}:
            with suppress(ImportError):  # It is imported only for its effects, such as on sys.path.
                import_module(module)
        step = pickle.loads(checked.packed)
        step.setup()
    except BaseException as error:  # noqa: BLE001 - the user's code, which may call sys.exit
        return checked.failure(error)
    _held = checked, step
    return None


def process(records: Sequence[Any], limits: ImageLimits) -> list[Result] | Result:
    """A result for each record, or one failure for them all."""
    checked, step = _held
    try:
        is_batched = isinstance(step, PhotoStep)
        given = step.process_batch(records) if is_batched else map(step.process, records)
        if len(values := list(given)) != len(records):
            raise ValueError(f"it gave {len(values)} results for {len(records)} photos")
        results = [
            _with_stored_photo(checked.result(value, record), checked, limits)
            for value, record in zip(values, records, strict=True)
        ]
    except DamagedWorkError:  # A row's photos are read here, and a damaged pack is made again.
        raise
    except BaseException as error:  # noqa: BLE001 - the user's code, which may call sys.exit
        return checked.failure(error)
    return [
        result._replace(image=with_notices_of(record.jpeg, result.image))
        if result.image
        else result
        for record, result in zip(records, results, strict=True)
    ]


def _with_stored_photo(result: Result, checked: CheckedStep, limits: ImageLimits) -> Result:
    """Checks a photo that the step returned by the same rules as a crawled one."""
    if (given := result.image) is None:
        return result
    image = Image.open(io.BytesIO(given)) if isinstance(given, bytes) else given
    is_jpeg = isinstance(given, bytes) and image.format in ("JPEG", "MPO")
    photo = read_photo(given if is_jpeg else convert.encoded(convert.as_shown(image)), limits)
    if isinstance(photo, Failure):
        detail = f"as the step {checked.name} returned it: {photo.detail}"
        return Result(photo.reason, detail.removesuffix(": "))
    return result._replace(image=photo)
