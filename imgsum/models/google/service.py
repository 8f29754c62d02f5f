"""What both APIs share: connecting, pacing, retrying, and telling one item's fault from the
job's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, Self

import grpc
from google.api_core import exceptions
from google.auth.exceptions import GoogleAuthError
from grpc import StatusCode as Code
from tenacity import (
    Retrying,
    retry_base,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential_jitter,
)

from imgsum.models.meter import Pace
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.google import GoogleSettings

TRANSIENT = {
    Code.UNAVAILABLE,
    Code.RESOURCE_EXHAUSTED,
    Code.DEADLINE_EXCEEDED,
    Code.INTERNAL,
    Code.ABORTED,
    Code.CANCELLED,
    Code.UNKNOWN,
}
# Every item would meet these, so going on would only empty the dataset.
REFUSALS = {
    Code.UNAUTHENTICATED,
    Code.PERMISSION_DENIED,
    Code.FAILED_PRECONDITION,
    Code.NOT_FOUND,
    Code.UNIMPLEMENTED,
}
_OUTAGES = {Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED}
_RETRIES_BEFORE_WORK = 2
_PLAIN = "http://"


class UnansweredError(Exception):
    """This request failed, and others may not."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(f"{code.name}: {' '.join(message.split())}")
        self.code = code


_IF_TRANSIENT = retry_if_exception(lambda e: isinstance(e, UnansweredError) and e.code in TRANSIENT)


class Service:
    name: str

    def __init__(self, client: Any, endpoint: str, settings: GoogleSettings) -> None:
        self.settings = settings
        self._pace: Pace | None = None
        if endpoint.startswith(_PLAIN):
            channel = grpc.insecure_channel(endpoint.removeprefix(_PLAIN))
            self.client = client(transport=client.get_transport_class("grpc")(channel=channel))
        else:
            with self._credentials():
                self.client = client(client_options={"api_endpoint": endpoint})

    def paced(self, pace: Pace) -> Self:
        """The same connection, for one lane."""
        lane = copy(self)
        lane._pace = pace
        return lane

    def retrying(self, retry: retry_base, retries: int | None = None) -> Retrying:
        retries = self.settings.retries if retries is None else retries
        backoff = self.settings.backoff
        wait = wait_exponential_jitter(backoff, max=64 * backoff, jitter=backoff)
        return Retrying(retry=retry, stop=stop_after_attempt(retries + 1), wait=wait, reraise=True)

    def call(
        self, method: Callable[..., Any], request: Any, items: int = 1, retries: int | None = None
    ) -> Any:
        try:
            return self.retrying(_IF_TRANSIENT, retries)(self._call_once, method, request, items)
        except UnansweredError as failure:
            if failure.code in REFUSALS:
                raise self.refusal(failure) from None
            if failure.code in _OUTAGES:
                raise ImgsumError(
                    f"Google's {self.name} API keeps failing ({failure}); "
                    "the same command resumes the job"
                ) from None
            raise

    def _call_once(self, method: Callable[..., Any], request: Any, items: int) -> Any:
        if self._pace:
            self._pace.wait(items)
        try:
            with self._credentials():
                return method(request, retry=None, timeout=self.settings.timeout)
        except exceptions.GoogleAPICallError as error:
            raise UnansweredError(error.grpc_status_code or Code.UNKNOWN, error.message) from None

    def check_with(self, method: Callable[..., Any], empty_request: Any) -> None:
        """Checks access with an empty request, which is not billed."""
        retries = min(self.settings.retries, _RETRIES_BEFORE_WORK)
        try:
            self.call(method, empty_request, retries=retries)
        except UnansweredError as failure:
            if failure.code is not Code.INVALID_ARGUMENT:
                raise self.refusal(failure) from None

    def refusal(self, failure: UnansweredError) -> ImgsumError:
        return ImgsumError(f"cannot use Google's {self.name} API: {failure}")

    @contextmanager
    def _credentials(self) -> Iterator[None]:
        try:
            yield
        except GoogleAuthError as error:
            raise ImgsumError(
                f"no usable credentials for Google's {self.name} API: run `gcloud auth "
                "application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS "
                f"({' '.join(str(error).split()).partition('. ')[0]})"
            ) from None
