"""A record on which a built-in rule raises is dropped as `rule_failed`, and the job goes on."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import wraps
from pathlib import PurePath
from typing import Concatenate, ParamSpec, TypeVar

from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import ImgsumError, harmless
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.work import Failure

P = ParamSpec("P")
T = TypeVar("T")

Judge = Callable[[Sample], Iterable[Outcome]]

# These errors are the machine's or the job's, so they end the job. Dropping the record would
# silently lose good data.
_NO_RECORDS_FAULT = ImgsumError, OSError, MemoryError, CancelledError
_MAX_MESSAGE = 240


def error_line(error: BaseException, is_wanted: Callable[[str], bool] = bool) -> str:
    """The error's type and message, and the innermost line in a module that `is_wanted`."""
    message = harmless(" ".join(str(error).split()))[:_MAX_MESSAGE]
    places = [
        # Code that was sent to a worker has lost its file's name, but its module has not.
        f" ({PurePath(frame.f_globals.get('__file__') or frame.f_code.co_filename).name}, "
        f"line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_wanted(frame.f_globals.get("__name__", ""))
    ]
    return type(error).__name__ + f": {message}" * bool(message) + "".join(places[-1:])


def attempt(rule: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Failure:
    try:
        return rule(*args, **kwargs)
    except _NO_RECORDS_FAULT:
        raise
    except Exception as error:  # noqa: BLE001 - one record in billions must not end the job
        return Failure(Drop.RULE_FAILED, error_line(error, lambda name: name.startswith("imgsum.")))


def failed_page(page: Page, failure: Failure) -> Page:
    return replace(page, drop_reason=failure.reason, drop_detail=failure.detail)


def page_rule(rule: Callable[Concatenate[Page, P], Page]) -> Callable[Concatenate[Page, P], Page]:
    """Wraps a rule from page to page, so that an error drops the page as `rule_failed`."""

    @wraps(rule)
    def guarded(page: Page, /, *args: P.args, **kwargs: P.kwargs) -> Page:
        result = attempt(rule, page, *args, **kwargs)
        return failed_page(page, result) if isinstance(result, Failure) else result

    return guarded


def judged(sample: Sample, judge: Callable[[Sample], Iterable[T]] | Failure) -> list[T | Outcome]:
    """Applies a rule to a sample. If it raises, its partial output is discarded and the sample is
    dropped, so nothing is counted twice. A `Failure` in place of a rule drops it too."""
    result = judge if isinstance(judge, Failure) else attempt(lambda: list(judge(sample)))
    return [*(sample.drop(result.reason, result.detail) if isinstance(result, Failure) else result)]


def judged_together(
    samples: Iterable[Sample], compare: Callable[[Iterable[Sample]], Judge]
) -> Iterator[Outcome]:
    """Applies a rule that first compares all the samples, and then judges each. If the comparison
    raises, all are dropped."""
    judge = attempt(compare, samples)
    for sample in samples:
        yield from judged(sample, judge)
