import pytest

from imgsum.filters.opt_out import image_opted_out, page_opted_out, signals_checked


@pytest.mark.parametrize(
    ("value", "of_page", "of_image"),
    [
        ("noai, max-image-preview:large", "noai", "noai"),
        ("max-image-preview: large, NoImageAI", "noimageai", "noimageai"),
        ("index noimageindex", "noimageindex", "noimageindex"),
        ("noindex, nofollow", None, "noindex"),
        ("none", None, "none"),
        ("max-image-preview:none", None, None),
        ("max-image-preview: none", None, None),
        ("googlebot: noindex, noai", None, None),
        ("noai, googlebot: noindex", "noai", "noai"),
        ("googlebot: nofollow, ImgSum: noai", "noai", "noai"),
        ("imgsum: max-image-preview:none", None, None),
        ("*: noai", "noai", "noai"),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 PST, noai", "noai", "noai"),
        ("noaim, all", None, None),
        ("", None, None),
    ],
)
def test_robots_directives(value, of_page, of_image):
    assert page_opted_out([("x-robots-tag", value)]) == of_page
    assert page_opted_out([], [("ROBOTS", value)]) == of_page
    assert image_opted_out([("x-robots-tag", value)]) == of_image


def test_an_agent_scopes_only_its_own_header():
    headers = [("x-robots-tag", "googlebot: nofollow"), ("x-robots-tag", "noai")]
    assert image_opted_out(headers) == "noai"


def test_a_meta_tag_is_for_the_agent_that_it_names():
    assert page_opted_out([], [("googlebot", "noai"), ("description", "noai")]) is None
    assert page_opted_out([], [("imgsum", "noai")]) == "noai"


@pytest.mark.parametrize(
    ("value", "found"), [(" 1 ", "tdm-reservation: 1"), ("0", None), ("10", None)]
)
def test_tdm_reservation(value, found):
    assert image_opted_out([("tdm-reservation", value)]) == found
    assert page_opted_out([], [("TDM-Reservation", value)]) == found


@pytest.mark.parametrize(
    ("name", "value", "found"),
    [
        ("Content-Signal", "search=yes, ai-train=no", "content-signal: ai-train=no"),
        ("content-signal", "Search=Yes,AI-Train = No", "content-signal: ai-train=no"),
        ("content-signal", "ai-train=yes, ai-input=no, search=no", None),
        ("content-signal", "ai-train=none, not-ai-train=no", None),
        ("Content-Usage", "train-ai=n;why=1, search=y", "content-usage: train-ai=n"),
        ("content-usage", "train-ai=y, train-genai=n", "content-usage: train-genai=n"),
        ("content-usage", "bots=n", "content-usage: bots=n"),
        ("content-usage", "bots=n, train-ai=y", None),
        ("content-usage", "", None),
        ("x-note", "ai-train=no", None),
    ],
)
def test_preferences_on_training(name, value, found):
    assert page_opted_out([(name, value)]) == image_opted_out([(name, value)]) == found


def test_only_a_build_that_fetched_claims_the_hosts_own_files():
    offline, fetched = (signals_checked(fetched) for fetched in (False, True))
    added = [signal for signal in fetched if signal not in offline]
    assert [signal.split()[0] for signal in added] == ["robots.txt", "/.well-known/tdmrep.json"]
    assert "block list" in signals_checked(False, has_block_list=True)[-1]
