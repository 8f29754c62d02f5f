"""A chat endpoint on loopback, whose answers a test decides."""

import json

from tests.support.servers import Server, reply


def last_word(text):
    """An answer that the tagger would not give for the tests' texts."""
    return f"*{text.split()[-1]}*"


def says(content):
    return reply(json.dumps({"choices": [{"message": {"content": content}}]}).encode())


def refuses(status, message="", **headers):
    body = json.dumps({"error": {"message": message}}).encode()
    return reply(body, status=status, headers=headers)


class ChatServer(Server):
    """`keep` answers one text. `fault` may give a route that replies to a request in its place."""

    def __init__(self):
        super().__init__(fallback=self._chat)
        self.keep, self.fault = last_word, lambda texts, body: None
        self.bodies, self.calls = [], []

    def _chat(self, handler):
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        question = json.loads(body["messages"][-1]["content"])
        texts = [item["text"] for item in question["texts"]]
        self.bodies.append(body)
        if question["shop"] != "shop.example":  # imgsum's test of the endpoint
            self.calls.append((question["shop"], texts))
        answers = [{"id": n, "names": [], "keep": self.keep(text)} for n, text in enumerate(texts)]
        (self.fault(texts, body) or says(json.dumps({"answers": answers})))(handler)

    @property
    def texts(self):
        return sorted(text for _, texts in self.calls for text in texts)

    def settings(self, sections=None, **options):
        quick = {"backoff": 0.0, "retries": 2, "requests_a_minute": 1e6}
        llm = {"url": self.url("/v1"), "model": "tiny", **quick, **options}
        return {"language": {"backend": "llm"}, "llm": llm, **(sections or {})}
