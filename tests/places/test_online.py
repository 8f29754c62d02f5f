"""Loopback servers that answer as Overpass, SearXNG and MediaWiki document."""

import json
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.place import html
from imgsum.places.api import caption_place
from imgsum.places.records import Kind, Place
from imgsum.places.sources.queries import web_queries
from imgsum.storage.settings_file import overridden
from tests.support.servers import Server, busy, in_turn, redirect, reply

TEXT = "Wren Castle is a ruined castle in Oxley. It was built in 1290 by the first earl."
NAME = "Wren Castle, Oxley, England"


def as_json(value):
    return reply(json.dumps(value).encode(), headers={"Content-Type": "application/json"})


def parameters(path):
    return dict(parse_qsl(urlsplit(path).query))


def ring(*corners):
    return [{"lat": 50 + north / 1e4, "lon": 8 + east / 1e4} for east, north in corners]


CASTLE_TAGS = {"name": "Burg Wren", "name:en": "Wren Castle", "historic": "castle"}
ELEMENTS = [
    {"type": "node", "id": 1, "lat": 50.01, "lon": 8, "tags": {"place": "town", "name": "Oxley"}},
    {"type": "node", "id": 2, "lat": 50, "lon": 8, "tags": {"place": "village", "name": "Lea"}},
    {"type": "way", "id": 3, "geometry": [*ring((0, -3), (2, -3)), None], "tags": {"name": "Wall"}},
    {
        "type": "relation",
        "id": 4,
        "tags": CASTLE_TAGS | {"wikipedia": "de:Burg Wren"},
        "members": [
            {"type": "way", "ref": 5, "role": "outer", "geometry": ring((-2, 5), (2, 5), (2, 8))},
            {"type": "way", "ref": 6, "role": "outer", "geometry": ring((-2, 5), (-2, 8), (2, 8))},
            {"type": "node", "ref": 7, "role": "label", "lat": 50, "lon": 8},
        ],
    },
    *(
        {"type": "area", "id": 3600000000, "tags": {"boundary": "administrative"} | tags}
        for tags in (
            {"admin_level": "2", "name": "Deutschland", "name:en": "Germany"},
            {"admin_level": "8", "name": "Oxley"},
        )
    ),
]


def through_overpass(route, settings, path="", **more):
    with Server(fallback=route) as server:
        url = server.url(path)
        return caption_place(
            overpass=url, position=(50, 8), heading=0, settings=settings, **more
        ), server


@pytest.mark.parametrize("path", ["", "/api/", "/api/interpreter"])
def test_overpass_names_the_place_in_one_request(settings, path):
    result, server = through_overpass(as_json({"elements": ELEMENTS}), settings, path)
    assert (result.place.label, result.place.osm) == ("Wren Castle, Oxley, Germany", "relation/4")
    assert result.candidates[0].distance == pytest.approx(55.6, abs=0.1)
    (request,) = server.requests
    assert urlsplit(request.path).path == "/api/interpreter"
    assert "(around:500,50.0000000,8.0000000)" in parameters(request.path)["data"]
    assert request.headers["User-Agent"].startswith("imgsum/")


def timed(route, clock, times):
    return lambda handler: (times.append(clock.now), route(handler))


@pytest.mark.parametrize(("status", "wait"), [(429, 30), (504, 0)])
def test_overpass_gets_30_seconds_of_silence_after_a_429(settings, clock, status, wait):
    route, times = in_turn(busy(status), as_json({"elements": ELEMENTS})), []
    result, _ = through_overpass(timed(route, clock, times), settings)
    assert (result.place.name, times) == ("Wren Castle", [0, wait])


def test_the_silence_outlasts_the_call_that_gave_up(settings, clock):
    times = []
    with Server(fallback=timed(busy(429), clock, times)) as server:
        for _ in range(2):
            result = caption_place(overpass=server.base, position=(50, 8), settings=settings)
    assert "HTTP 429; the server is busy" in result.problem
    assert times == [0, 30, 60, 90, 120, 150]


def test_a_wait_past_max_wait_fails_without_a_request(settings):
    hurried = overridden(settings, {"fetch.max_wait": 5.0})
    with Server(fallback=busy(429)) as server:
        for _ in range(2):
            result = caption_place(overpass=server.base, position=(50, 8), settings=hurried)
    assert "left alone for another 30 s" in result.problem and len(server.requests) == 1


@pytest.mark.parametrize(
    ("route", "problem"),
    [
        (busy(504), "HTTP 504; the server is busy"),
        (reply(b"<p>parse error</p>", status=400), "HTTP 400"),
        (reply(b"<html>Welcome</html>"), "did not answer in its API's JSON"),
        (as_json({"elements": [{"type": "node"}]}), "did not answer in its API's JSON"),
        (as_json({"elements": ELEMENTS, "remark": "runtime error: Query timed out"}), "timed out"),
        (as_json({"elements": []}), "no landmark within 500 m of 50.00000, 8.00000, facing 0°"),
    ],
)
def test_overpass_errors(settings, route, problem):
    result, _ = through_overpass(route, settings)
    assert result.place is None and problem in result.problem


def test_a_named_server_cannot_redirect_into_the_rest_of_the_network(settings):
    with Server(host="127.0.0.2", fallback=as_json({"elements": ELEMENTS})) as other:
        result, _ = through_overpass(redirect(other.url("/")), settings)
    assert result.problem and not other.requests


def searxng(urls):
    """Two results a page."""

    def route(handler):
        asked = parameters(handler.path)
        if asked.get("format") != "json" or urlsplit(handler.path).path != "/search":
            return reply(b"<html>")(handler)
        start = 2 * (int(asked["pageno"]) - 1)
        results = [{"url": url, "title": "", "engine": "e"} for url in urls[start : start + 2]]
        return as_json({"query": asked["q"], "results": results, "unresponsive_engines": []})(
            handler
        )

    return Server(fallback=route)


def test_searxng_results_are_paged_through_and_fetched_politely(settings):
    page = reply(html("Wren Castle", TEXT), headers={"Content-Type": "text/html"})
    sites = [
        {"/": page, "/robots.txt": reply(b"User-agent: *\nDisallow: /")},
        {},
        {"/": reply(b"%PDF", headers={"Content-Type": "application/pdf"})},
        {"/": redirect("/castle"), "/castle": page, "/more": page},
    ]
    with ExitStack() as stack:
        servers = [
            stack.enter_context(Server(s, host=f"127.0.1.{n}")) for n, s in enumerate(sites, 1)
        ]
        urls = [*(server.url("/") for server in servers), servers[3].url("/more")]
        engine = stack.enter_context(searxng(urls))
        allowed = overridden(settings, {"fetch.allow": ["127.0.1.0/24"]})
        result = caption_place(name=NAME, searxng=engine.base, settings=allowed)
    assert (result.caption, result.sources) == (TEXT, [servers[3].url("/castle")])
    assert [skipped.url for skipped in result.skipped] == urls[:3] + urls[4:]
    assert (servers[0].paths, servers[3].paths) == ([], ["/", "/castle"])
    assert [parameters(path)["pageno"] for path in engine.paths] == ["1", "2", "3", "4"]
    assert parameters(engine.paths[0])["q"] == "Wren Castle Oxley England"


def test_searxng_results_get_no_pass_to_the_local_network(settings):
    with (
        Server({"/": reply(html("Wren Castle", TEXT))}) as site,
        searxng([site.url("/")]) as engine,
    ):
        result = caption_place(name=NAME, searxng=engine.base, settings=settings)
    assert result.problem.startswith("no documents about Wren Castle") and not site.requests


@pytest.mark.parametrize(
    ("route", "problem"),
    [
        (reply(status=403), "add json to search.formats"),
        (busy(429), "its limiter refuses"),
        (as_json({"results": [], "unresponsive_engines": [["e", "CAPTCHA\x1b"]]}), "e CAPTCHA)"),
        (as_json({"results": []}), "the search found nothing"),
    ],
)
def test_searxng_errors(settings, route, problem):
    with Server(fallback=route) as engine:
        assert problem in caption_place(name=NAME, searxng=engine.base, settings=settings).problem


def test_a_failed_source_is_noted_when_another_serves(town, settings):
    with Server(fallback=reply(status=403)) as engine:
        sources = {"searxng": engine.base, "crawl": town / "crawl.warc.gz"}
        result = caption_place(name="Ferry Bridge", settings=settings, **sources)
    assert result.caption and "HTTP 403" in result.notes[0]


ARTICLES = {
    "Oxley": {"extract": "Oxley is a town on a river."},
    "Wren Castle": {
        "extract": "Wren Castle is in Oxley or Lea.",
        "pageprops": {"disambiguation": ""},
    },
    "Wren Castle (Oxley)": {"extract": f"{TEXT}\n\n\n== History of the old keep ==\n"},
}


def mediawiki(handler):
    asked = parameters(handler.path)
    assert (asked["action"], asked["format"], asked["formatversion"]) == ("query", "json", "2")
    title = asked.get("titles")
    if asked.get("list") == "search":
        query = {"search": [{"ns": 0, "title": name} for name in ["Gone", *ARTICLES]]}
    elif asked["prop"] == "langlinks" and handler.path.startswith("/de/"):
        links = [{"lang": asked["lllang"], "title": "Wren Castle (Oxley)"}]
        query = {"pages": [{"title": title, "langlinks": links}]}
    else:
        url = f"https://wiki.example/{title.replace(' ', '_')}"
        query = {
            "pages": [{"title": title, "fullurl": url} | ARTICLES.get(title, {"missing": True})]
        }
    as_json({"batchcomplete": True, "query": query})(handler)


def using(wiki, settings):
    return overridden(settings, {"search.wikipedia_api": wiki.url("/{language}/api.php")})


def test_wikipedia_is_searched_past_a_disambiguation_page(settings):
    with Server(fallback=mediawiki) as wiki:
        result = caption_place(name=NAME, wikipedia=True, settings=using(wiki, settings))
    assert (result.caption, result.sources) == (TEXT, ["https://wiki.example/Wren_Castle_(Oxley)"])


@pytest.mark.parametrize(("contact", "gap"), [("", 6), ("me@example.org", 0.3)])
def test_wikimedias_rate_holds_over_retries_and_calls(settings, clock, contact, gap):
    times = []
    with Server(fallback=timed(in_turn(busy(503), mediawiki), clock, times)) as wiki:
        chosen = overridden(using(wiki, settings), {"fetch.contact": contact})
        for _ in range(2):
            assert caption_place(name=NAME, wikipedia=True, settings=chosen).caption == TEXT
    assert times == pytest.approx([gap * number for number in range(11)])


def test_the_article_that_the_map_links_is_read_in_english(settings):
    with Server(fallback=mediawiki) as wiki:
        route = as_json({"elements": ELEMENTS})
        result, _ = through_overpass(route, using(wiki, settings), wikipedia=True)
    assert result.caption == TEXT
    assert [parameters(path)["titles"] for path in wiki.paths] == [
        "Burg Wren",
        "Wren Castle (Oxley)",
    ]


def test_a_dead_link_on_the_map_falls_back_to_searching(settings):
    def english_only(handler):
        (mediawiki if handler.path.startswith("/en/") else reply(status=404))(handler)

    with Server(fallback=english_only) as wiki:
        route = as_json({"elements": ELEMENTS})
        assert through_overpass(route, using(wiki, settings), wikipedia=True)[0].caption == TEXT


@pytest.mark.parametrize(
    ("route", "problem"),
    [
        (as_json({"error": {"code": "ratelimited", "info": "Wait."}}), "ratelimited: Wait."),
        (busy(429, retry_after=3600), "set fetch.contact"),
        (reply(status=403), "set fetch.contact"),
    ],
)
def test_wikipedia_errors(settings, route, problem):
    with Server(fallback=route) as wiki:
        result = caption_place(name=NAME, wikipedia=True, settings=using(wiki, settings))
    assert problem in result.problem and len(wiki.requests) == 1


def test_the_web_is_searched_under_both_names():
    statue = Place("Paul I", Kind.MONUMENT, "Oxley", "Finland", ("Paavali I",))
    assert web_queries(statue) == ["Paul I monument Oxley Finland", "Paavali I Oxley Finland"]


@given(st.text('ab !:?<"-*~/\\\n', max_size=20), st.integers(1, 60))
def test_a_name_is_never_a_search_operator_nor_too_long(name, times):
    for query in web_queries(Place(name * times, Kind.MONUMENT, name * times, f"x{name}" * times)):
        assert len(query) <= 300 and not set(query) & set('!:?<"*~/\\\n')
        assert not any(word.startswith("-") for word in query.split())
