"""The back end against an endpoint that fails in each way."""

import pickle
from base64 import b64encode

import pytest

from imgsum.api import as_settings
from imgsum.models.backends import language_backend
from imgsum.models.meter import Pace
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.work import AnnotationRequest
from tests.models.llm.chat_server import refuses
from tests.support import servers

KEY = "sk-0f3a9c77d1"


def backend(chat, **options):
    return language_backend(as_settings(chat.settings(**options)))


def annotated(chat, texts, **options):
    lane = backend(chat, **options).open().paced(Pace(1e6))
    return lane.annotate([AnnotationRequest(text, text, site="pike.example") for text in texts])


def test_a_busy_endpoint_is_asked_again_when_it_says(chat):
    faults = [refuses(429, **{"Retry-After": 1}), refuses(503)]
    chat.fault = lambda texts, _: "Red Boots" in texts and faults and faults.pop(0)
    assert [facts.marks for facts in annotated(chat, ["Red Boots", "Hats"])] == ["dg", "g"]
    assert chat.calls == [("pike.example", ["Red Boots", "Hats"])] * 3
    assert chat.requests[-2].time - chat.requests[-3].time >= 1


@pytest.mark.parametrize(
    ("route", "error"),
    [
        (refuses(400, "filtered: temperature"), "HTTP 400"),
        (refuses(500), "HTTP 500"),
        (servers.reply(b"<html>"), "no chat completion"),
        (servers.reply(b'{"choices": []}'), "no chat completion"),
        (servers.cut(b"x" * 100), "IncompleteRead"),
        (servers.redirect("/elsewhere", 307), "HTTP 307"),
        (servers.flood, "does not end"),
        (servers.stall, "llm.timeout"),
        (servers.drip, "llm.timeout"),
    ],
)
def test_a_text_that_breaks_its_request_fails_alone(chat, route, error):
    chat.fault = lambda texts, _: "Bad Socks" in texts and route
    timeout = 1.0 if error == "llm.timeout" else 60.0
    boots, bad, hats = annotated(chat, ["Boots", "Bad Socks", "Hats"], timeout=timeout, retries=1)
    assert (boots.marks, bad.marks, hats.marks) == ("g", None, "g")
    assert error in bad.error
    assert all(body["temperature"] == 0 for body in chat.bodies)
    assert set(chat.paths) == {"/v1/chat/completions"}


@pytest.mark.parametrize("status", [401, 429, 500])
def test_an_endpoint_that_fails_for_every_text_stops_the_job(chat, status):
    chat.fault = lambda *_: chat.calls and refuses(status)
    with pytest.raises(ImgsumError, match=rf"HTTP {status}.*the same command resumes"):
        annotated(chat, ["Boots", "Hats"])


def test_options_that_an_endpoint_refuses_are_left_out(chat):
    words = {"max_tokens": "max_tokens", "temperature": "temperature", "response_format": "grammar"}
    chat.fault = lambda _, body: next((refuses(400, words[n]) for n in words if n in body), None)
    assert annotated(chat, ["Boots"])[0].marks == "g"
    assert chat.bodies[0]["response_format"]["type"] == "json_schema"
    assert set(chat.bodies[-1]) == {"model", "messages", "max_completion_tokens"}


@pytest.mark.parametrize("path", ["", "/", "/v1/ ", "/v1/chat/completions"])
def test_the_url_may_be_typed_in_several_ways(chat, path):
    annotated(chat, ["Boots"], url=chat.url(path))
    assert set(chat.paths) == {"/v1/chat/completions"}


def test_a_worker_reads_the_key_from_its_own_environment(chat, monkeypatch):
    monkeypatch.setenv("LLM_KEY", KEY)
    launchers = backend(chat, key_variable="LLM_KEY")
    launchers.open().check()
    sent = pickle.dumps(launchers)
    assert KEY.encode() not in sent
    monkeypatch.setenv("LLM_KEY", "the-workers\n")
    pickle.loads(sent).open().check()
    keys = [seen.headers["Authorization"] for seen in chat.requests]
    assert keys == [f"Bearer {KEY}", "Bearer the-workers"]


def test_a_urls_credentials_are_sent_and_never_shown(chat):
    basic = b64encode(b"ann:p@ssword").decode()
    chat.fault = lambda *_: refuses(401, f"not p@ssword, {basic} or {KEY}")
    url = chat.url(f"/v1?key={KEY}").replace("//", "//ann:p%40ssword@")
    with pytest.raises(ImgsumError, match="not …, … or …"):
        backend(chat, url=url).open().check()
    (seen,) = chat.requests
    assert seen.path == f"/v1/chat/completions?key={KEY}"
    assert seen.headers["Authorization"] == f"Basic {basic}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": None}, "needs the settings llm.url and llm.model"),
        ({"url": f"localhost:8000/{KEY}"}, "url should be like"),
        ({"key_variable": KEY}, "not the key itself"),
        ({"key_variable": "NO_SUCH_KEY"}, "NO_SUCH_KEY .* is not set"),
        ({"key_variable": "TWO_LINES"}, "no API key has"),
        ({"max_dollars": 5.0}, "without prices"),
    ],
)
def test_a_wrong_setting_is_named_without_its_secret(chat, monkeypatch, options, message):
    monkeypatch.setenv("TWO_LINES", f"{KEY}\nmore")
    with pytest.raises(UsageError, match=message) as raised:
        backend(chat, **options).open().check()
    assert KEY not in str(raised.value) and not chat.requests


def test_requests_made_for_another_back_end_are_refused(chat):
    with pytest.raises(UsageError, match="`requests` method"):
        backend(chat).open().annotate([AnnotationRequest("", "Boots")])
