"""Requests to an OpenAI-compatible chat endpoint. No error that leaves here holds a credential."""

import json
import os
import time
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import requests

from imgsum.schemas.errors import UsageError, harmless
from imgsum.schemas.settings.input import InputSettings
from imgsum.schemas.settings.llm import LlmSettings
from imgsum.sources.remote import ERRORS, innermost_cause, new_session, retry_after

_PATH = "/chat/completions"
_MAX_REPLY_BYTES = 4 << 20
_MAX_MESSAGE = 300
_SHORTEST_SECRET = 4


class CallError(Exception):
    """A request got no chat completion. `status` is None if no whole reply came."""

    def __init__(
        self, message: str, status: int | None = None, wait: float = 0, is_slow: bool = False
    ) -> None:
        super().__init__(message)
        self.status, self.wait, self.is_slow = status, wait, is_slow

    @property
    def is_transient(self) -> bool:
        return self.status is None or self.status in (408, 429) or self.status >= 500


class Endpoint:
    """One connection. It is made where it is used, so each worker reads the key for itself."""

    def __init__(self, settings: LlmSettings) -> None:
        url = urlsplit((settings.url or "").strip())
        path = (url.path.rstrip("/") or "/v1").removesuffix(_PATH) + _PATH
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
        self._query, self._timeout = url.query, settings.timeout
        self._session = new_session(InputSettings())

        user, password = unquote(url.username or ""), unquote(url.password or "")
        key, basic = _key(settings), b64encode(f"{user}:{password}".encode()).decode()
        self._authorization = f"Bearer {key}" if key else f"Basic {basic}" if url.username else None
        secrets = [key, basic, password or user, *(value for _, value in parse_qsl(url.query))]
        self._secrets = [s for s in (url.query, *secrets) if len(s) >= _SHORTEST_SECRET]

    def complete(self, body: dict[str, Any]) -> str:
        """The text of the model's reply."""
        response, content = self._post(body)
        status = response.status_code
        try:
            message = json.loads(content)["choices"][0]["message"]
            if status == 200:
                return str(message.get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        problem = "the reply is no chat completion" if status == 200 else f"HTTP {status}"
        wait = retry_after(response.headers.get("Retry-After"))
        raise CallError(f"{problem}: {self._shown(content)}".removesuffix(": "), status, wait)

    def _post(self, body: dict[str, Any]) -> tuple[requests.Response, str]:
        deadline, content = time.monotonic() + self._timeout, bytearray()
        try:
            with self._session.post(
                self.address,
                params=self._query,
                json=body,
                auth=self._authorized,
                timeout=self._timeout,
                allow_redirects=False,
                stream=True,
            ) as response:
                # The timeout above is for one read, so a reply that trickles in would never end.
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    content += chunk
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    if len(content) > _MAX_REPLY_BYTES:
                        raise OSError("the reply does not end")
                return response, content.decode(errors="replace")
        except ERRORS as error:
            if time.monotonic() >= deadline:
                slow = f"no reply within llm.timeout ({self._timeout:g} s)"
                raise CallError(slow, is_slow=True) from None
            raise CallError(self._shown(innermost_cause(error))) from None

    def _authorized(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, since requests would let ~/.netrc replace a plain header."""
        if self._authorization:
            request.headers["Authorization"] = self._authorization
        return request

    def _shown(self, message: str) -> str:
        """One short line. Servers quote the credentials that they refuse."""
        for secret in self._secrets:
            message = message.replace(secret, "…").replace(json.dumps(secret)[1:-1], "…")
        return harmless(" ".join(message.split())[:_MAX_MESSAGE])


def _key(settings: LlmSettings) -> str:
    if not (name := settings.key_variable):
        return ""
    key = os.environ.get(name, "").strip()
    if not key:
        raise UsageError(
            f"the environment variable {name} (llm.key_variable) is not set: "
            "set it where imgsum starts, and on every worker of a cluster"
        )
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"the environment variable {name} holds characters that no API key has")
    return key
