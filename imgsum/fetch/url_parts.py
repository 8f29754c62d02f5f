"""A URL's path and parameters, for changing some and leaving the rest as they are spelled."""

from collections.abc import Callable
from typing import NamedTuple


class Url(NamedTuple):
    path: str
    query: list[str]
    """Each parameter as it is spelled, since servers differ in how they read escapes."""

    def get(self, name: str) -> str:
        return next((p.partition("=")[2] for p in self.query if p.partition("=")[0] == name), "")

    def has_only(self, *names: str) -> bool:
        return not self.without(*names).query

    def without(self, *names: str) -> "Url":
        return Url(self.path, [p for p in self.query if p.partition("=")[0] not in names])

    def set(self, **values: object) -> "Url":
        added = [f"{name}={value}" for name, value in values.items()]
        return Url(self.path, [*self.without(*values).query, *added])


def rewritten(url: str, rewrite: Callable[[Url], Url]) -> str:
    scheme, _, rest = url.partition("#")[0].partition("://")
    address, _, query = rest.partition("?")
    host, slash, path = address.partition("/")
    given = Url(slash + path, [part for part in query.split("&") if part])
    if (new := rewrite(given)) == given:
        return url
    return f"{scheme}://{host}{new.path}{'?' * bool(new.query)}{'&'.join(new.query)}"
