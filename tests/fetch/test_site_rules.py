import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgsum.fetch.site_rules import Robots, SiteRefusals, refusal, site_refusals

PATHS = ["/a.jpg", "/free/a.jpg", "/free/paid/a.jpg"]


@pytest.mark.parametrize(
    ("lines", "refused"),
    [
        ("User-Agent: *|Content-Signal: search=yes,ai-train=no # so there|Allow: /", PATHS),
        ("\ufeffcontent-usage : train-ai=n|User-agent: *|Disallow:", PATHS),
        ("# Content-Signal: ai-train=no|User-agent: *|Content-Signal: ai-input=no", []),
        ("User-agent: GPTBot|Content-Signal: ai-train=no||User-agent: *|Allow: /", []),
        ("User-agent: *|Allow: /|User-agent: img|Content-Signal: ai-train=no", []),
        ("User-agent: ImgSum/1||User-agent: other|Content-Usage: train-ai=n", PATHS),
        ("User-agent: *|Content-Usage: train-ai=n|User-agent: imgsum|Crawl-delay: 1", PATHS),
        ("Content-Usage: train-ai=n|User-agent: imgsum|Content-Usage: train-ai=y", []),
        ("User-agent: *|Sitemap: /s.xml|User-agent: other|Content-Usage: train-ai=n", PATHS),
        ("User-agent: other|Disallow: /|User agent: *|Content-Signal: ai-train=no", PATHS),
        ("User-agent: *|Content-Signal: /free/ ai-train=no", PATHS[1:]),
        ("User-agent: *|Content-Usage: /*/paid/*.jpg$\ttrain-ai=n", PATHS[2:]),
        ("User-agent: *|Content-Usage: train-ai=n|Content-Usage: /free/ train-ai=y", PATHS[:1]),
        ("User-agent: *|Content-Usage: / train-ai=y|Content-Signal: ai-train=no", PATHS),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_what_robots_txt_keeps_out_of_training(lines, refused, line_end):
    body = lines.replace("|", line_end).encode()
    rules = Robots(body).use_rules
    assert [path for path in PATHS if refusal(rules, f"http://a.test{path}")] == refused
    assert bool(site_refusals("http://a.test/robots.txt", body)) == bool(refused)


@pytest.mark.parametrize("field", ["User-agent", "useragent", "User Agent"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("agent", "allowed"), [("imgsum/1.0", False), ("img", True)])
def test_our_group_is_known_by_its_whole_name(field, line_end, agent, allowed):
    body = line_end.join(["# rules", f"{field}: {agent}", "Disallow: /"]).encode()
    assert Robots(body).allows("http://a.test/a.jpg") is allowed


def refused_in_crawl(body):
    rules = SiteRefusals(site_refusals("http://a.test/robots.txt", body))
    return [path for path in PATHS if rules.of(f"https://www.a.test{path}")]


@pytest.mark.parametrize(
    ("lines", "refused"),
    [
        ("\ufeffUser-agent: ImgSum/1.0|Disallow: / # all", PATHS),
        ("User-agent: GPTBot|User-agent: imgsum|Disallow: /free/|Allow: /free/paid", PATHS[1:2]),
        ("User-agent: CCBot|Allow: /|User-agent: *|Disallow: /", PATHS),
        ("User-agent: *|Disallow: /|User-agent: imgsum|Disallow:", []),
        ("User-agent: GPTBot|Disallow: /|User-agent: img|Disallow: /", []),
        ("User-agent: *|Disallow: /cart|Disallow: /*/paid/*.jpg$", PATHS[2:]),
        ("<html>Disallow: /</html>", []),
    ],
)
def test_what_a_crawled_robots_txt_disallows(lines, refused):
    assert refused_in_crawl(lines.replace("|", "\r\n").encode()) == refused


LINES = [f"User-agent: {agent}" for agent in ("*", "imgsum", "img", "CCBot")]
LINES += [f"{rule}: {path}" for rule in ("Allow", "Disallow") for path in ("", "/", "/free", "/*a")]
LINES += ["Dissallow: /free/paid", "Crawl-delay: 1", "# note", ""]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=8).map("\n".join))
def test_a_crawled_robots_txt_refuses_what_a_fetched_one_does(text):
    live = Robots(text.encode())
    assert refused_in_crawl(text.encode()) == [p for p in PATHS if not live.allows(f"http://a{p}")]


WORDS = ["\nUser-agent: other", "\nContent-Usage:", " /b/", " train-ai=y", "=", "#", "\n", " ", "$"]


@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_lines_for_other_agents_and_paths_never_lift_a_refusal(noise):
    text = f"User-agent: *\nContent-Signal: ai-train=no\n{noise}"
    found = refusal(Robots(text.encode()).use_rules, "http://a.test/a.jpg")
    assert found == "robots.txt: content-signal: ai-train=no"
