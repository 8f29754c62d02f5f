"""Asks a language model which words to keep, and tells one text's fault from the endpoint's."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential_jitter,
)

from imgsum.engine.local_runner import raise_if_stopped
from imgsum.models.llm.endpoint import CallError, Endpoint
from imgsum.models.llm.prompt import REPLY_SCHEMA, marks_in, messages, reply_limit
from imgsum.models.meter import Pace
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import TextFacts
from imgsum.schemas.work import AnnotationRequest

_TEST_SITE, _TEST_TEXT = "shop.example", "Wool Socks"
_RETRIES_BEFORE_WORK = 2
_LONGEST_RETRY_AFTER = 600
# The parts of a request that some servers or models refuse.
_OPTIONS = "max_tokens", "temperature", "response_format"
_HINTS = {
    401: "check llm.key_variable and the key",
    403: "check llm.key_variable and the key",
    404: "check llm.model and llm.url",
}


class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.llm
        self._endpoint = Endpoint(settings.llm)
        self._pace: Pace | None = None
        self._options: frozenset[str] | None = None
        """Those of `_OPTIONS` that the endpoint takes, once `check` has found them."""

    def check(self) -> None:
        """Raises unless the endpoint replies to a harmless text."""
        self._endpoint = Endpoint(self._settings)
        self._test(min(self._settings.retries, _RETRIES_BEFORE_WORK))

    def paced(self, pace: Pace) -> Self:
        """A copy with a connection of its own, for one lane."""
        lane = copy(self)
        lane._endpoint, lane._pace = Endpoint(self._settings), pace
        if self._options is None:
            lane._test(self._settings.retries)
            self._options = lane._options
        return lane

    def annotate(self, requests: Sequence[AnnotationRequest]) -> list[TextFacts]:
        """The requests are those of one call, and so of one site."""
        site, texts = requests[0].site, [request.text or "" for request in requests]
        if site is None:
            raise UsageError("make a language model's requests with a step's `requests` method")
        try:
            reply = self._ask(site, texts, self._options or frozenset(), self._settings.retries)
        except CallError as failure:
            # If every text would fail, going on would only empty the dataset.
            self._test(self._settings.retries, "; the same command resumes the job")
            if len(requests) == 1:
                return [TextFacts(error=str(failure))]
            return [facts for request in requests for facts in self.annotate([request])]
        return [TextFacts(marks=marks) for marks in marks_in(reply, texts)]

    def _test(self, retries: int, advice: str = "") -> None:
        """Also leaves out the options that the endpoint refuses. Only a text of our own may decide
        that, since an error can quote the text that was sent."""
        options = frozenset(_OPTIONS)
        while True:
            try:
                self._ask(_TEST_SITE, [_TEST_TEXT], options, retries)
                break
            except CallError as failure:
                # Servers have many words for structured output, so it goes if no option is named.
                blamed = {name for name in options if name in str(failure)} or {"response_format"}
                if failure.status not in (400, 422) or not blamed & options:
                    hint = f"; {_HINTS[failure.status]}" if failure.status in _HINTS else ""
                    raise ImgsumError(
                        f"cannot use the model {self._settings.model!r} at "
                        f"{self._endpoint.address} ({failure}){hint}{advice}"
                    ) from None
                options -= blamed
        self._options = options

    def _ask(self, site: str, texts: Sequence[str], options: frozenset[str], retries: int) -> str:
        settings = self._settings
        body: dict[str, Any] = {"model": settings.model, "messages": messages(site, texts)}
        limit = "max_tokens" if "max_tokens" in options else "max_completion_tokens"
        body[limit] = reply_limit(texts, settings)
        if "temperature" in options:
            body["temperature"] = 0
        if "response_format" in options:
            schema = {"name": "answers", "strict": True, "schema": REPLY_SCHEMA}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}

        def may_pass(error: BaseException) -> bool:
            if not isinstance(error, CallError):
                return False
            # A batch that is too slow would be as slow again, and may be billed each time.
            return error.is_transient and not (error.is_slow and len(texts) > 1)

        retrying = Retrying(
            retry=retry_if_exception(may_pass),
            stop=stop_after_attempt(retries + 1),
            wait=self._wait,
            reraise=True,
        )
        return retrying(self._ask_once, body)

    def _ask_once(self, body: dict[str, Any]) -> str:
        raise_if_stopped()
        if self._pace:
            self._pace.wait(1)
        return self._endpoint.complete(body)

    def _wait(self, state: RetryCallState) -> float:
        backoff = self._settings.backoff
        doubling = wait_exponential_jitter(backoff, max=64 * backoff, jitter=backoff)
        failure = state.outcome and state.outcome.exception()
        asked = failure.wait if isinstance(failure, CallError) else 0
        return max(doubling(state), min(asked, _LONGEST_RETRY_AFTER))
