import base64
import shutil
from contextlib import contextmanager

import pytest

from imgsum.report.overview import Overview
from imgsum.report.page import report_page
from imgsum.report.thumbnails import thumbnail
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import Tally
from imgsum.schemas.samples import Photo, Span
from imgsum.storage.manifest import read_manifest
from imgsum.transforms.survey.findings import Example, Findings
from tests.report import shops
from tests.support.crawls import photo

PHONE = {"viewport": {"width": 340, "height": 700}, "has_touch": True, "is_mobile": True}
SUMMARIES = ["men’s boots", "earrings", "rings", "café tables", *(f"lamps {n}" for n in range(12))]

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=OFFLINE)


@contextmanager
def opened(browser, folder, fragment="", **device):
    """Fails if the page asks for anything, logs anything or opens a dialog."""
    url, events = (folder / "report.html").as_uri(), []
    with browser.new_context(offline=True, **device) as context:
        page = context.new_page()
        page.on("request", lambda r: r.url.startswith((url, "data:")) or events.append(r.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(url + fragment)
        yield page
    assert events == []


@pytest.fixture(scope="module")
def varied(parquet, tmp_path_factory):
    """A report of 16 groups of 9 photos, the last a misfit, and of 33 rejected pages."""
    findings = Findings()
    for number, summary in enumerate(SUMMARIES):
        photos = [
            Photo("", "", 400, 300, Span("", 0, 0), name=f"Item {n}", fit=0.9 - n // 8 * 0.8)
            for n in range(9)
        ]
        url = f"https://www.shop{number}.example/all"
        group = Example(url, url, summary, summary, split="train", photo_count=9, photos=photos)
        findings.offer("groups", (number, ""), lambda group=group: group)
    for number in range(33):
        page = Example(f"https://blog{number}.example/", source=f"Post {number}")
        findings.offer("rejects/page/not_shopping", (number, ""), lambda page=page: page)
    counts = dict.fromkeys(Kind, Tally()) | {
        Kind.PAGE: Tally(found=50, kept=16, dropped={Drop.NOT_SHOPPING: 33, Drop.NOT_ENGLISH: 1}),
        Kind.GROUP: Tally(found=16, kept=16),
    }
    manifest = read_manifest(str(parquet)).model_copy(update={"counts": counts})
    picture = "data:image/webp;base64," + base64.b64encode(thumbnail(photo())).decode()
    markup = report_page(Overview("varied", manifest, findings), lambda p: [picture] * len(p))
    (folder := tmp_path_factory.mktemp("varied")).joinpath("report.html").write_text(
        markup, "utf-8"
    )
    return folder


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def test_a_real_builds_report_can_be_searched_and_ordered_offline(browser, parquet):
    with opened(browser, parquet) as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        summaries, search = page.locator("#groups h3:visible"), page.locator("#groups input")
        assert summaries.count() == 4
        search.fill("SHIPPING leather")
        assert summaries.all_inner_texts() == ["leather boots"]
        search.fill("<script>")
        assert shops.HOSTILE[:60] in page.locator("#groups .source:visible").inner_text()
        search.fill("")
        page.select_option("#groups select", "photos")
        assert summaries.last.inner_text() == "leather boots"


def test_search_matches_the_starts_of_the_datas_own_words(browser, varied):
    expected = {
        "men's": ["men’s boots"],
        "ring": ["rings"],
        "CAFE tab": ["café tables"],
        "www.shop1.example": ["earrings"],
        "https://shop2.example/all": ["rings"],
        "train": [],
        "misfit": [],
        "open": [],
    }
    with opened(browser, varied) as page:
        for query, summaries in expected.items():
            page.fill("#groups input", query)
            assert page.locator("#groups h3:visible").all_inner_texts() == summaries, query
        assert page.inner_text("#groups .status span") == "None of these 16 match."


def test_a_group_opens_whole_by_keyboard_and_gives_the_focus_back(browser, varied):
    with opened(browser, varied) as page:
        page.focus("#groups .open")
        page.keyboard.press("Enter")
        assert page.locator("#viewer img:visible").count() == 9
        assert page.locator("#viewer img").first.bounding_box()["width"] >= 240
        assert page.inner_text("#viewer .misfit .about").split("\n\n")[:2] == [
            "Item 8",
            "Misfit: 0.10",
        ]
        page.keyboard.press("ArrowRight")
        assert page.inner_text("#viewer h3") == "earrings"
        page.keyboard.press("Escape")
        page.wait_for_selector("#groups .card:nth-child(2) .open:focus")


def test_show_all_keeps_the_keyboards_place_and_can_be_undone(browser, varied):
    with opened(browser, varied) as page:
        cards, toggle = (
            page.locator("#groups .card:visible"),
            page.locator("#groups .status button"),
        )
        toggle.press("Enter")
        assert cards.count() == 16 and focused(page).endswith(SUMMARIES[12])
        toggle.press("Enter")
        assert (cards.count(), focused(page)) == (12, "Show all 16")


def test_controls_and_cards_agree_after_back(browser, varied):
    with opened(browser, varied) as page:
        summaries = page.locator("#groups h3:visible")
        page.fill("#groups input", "rings")
        page.click("nav a[href='#rejects']")
        page.fill("#groups input", "boots")
        page.go_back()
        shown = {"rings": ["rings"], "boots": ["men’s boots"]}[page.input_value("#groups input")]
        assert summaries.all_inner_texts() == shown
        page.fill("#groups input", "earrings")
        page.goto("data:text/html,elsewhere")
        page.go_back()
        assert (page.input_value("#groups input"), summaries.count()) == ("earrings", 1)


def test_a_linked_reason_opens_and_its_rejects_can_be_searched(browser, varied):
    with opened(browser, varied, "#page-not_shopping") as page:
        rejects = page.locator("#rejects .reject:visible")
        assert rejects.count() == 6
        assert page.inner_text("#page-not_shopping .status span") == "Showing 6 of these 33."
        page.click("#page-not_shopping summary")
        page.fill("#rejects input", "blog27")
        assert rejects.locator(".source").all_inner_texts() == ["Post 27"]
        assert not page.is_visible("#page-not_english")
        page.click("#funnel a[href='#page-not_english']")
        page.wait_for_selector("#page-not_english[open]")
        assert page.input_value("#rejects input") == ""


def test_on_a_phone_a_tap_opens_a_group_and_links_are_far_enough_apart(browser, varied):
    with opened(browser, varied, **PHONE) as page:
        assert min(link.bounding_box()["height"] for link in page.locator("#funnel a").all()) >= 44
        page.tap("#groups img")
        assert page.locator("#viewer img").first.bounding_box()["width"] >= 150
        assert page.evaluate("document.querySelector('#viewer').scrollWidth") <= 340
        page.tap("#viewer .close")
        assert not page.is_visible("#viewer")


@pytest.mark.parametrize("build", ["parquet", "nothing_kept"])
def test_it_fits_a_phone_in_dark_mode(browser, build, request):
    with opened(browser, request.getfixturevalue(build), color_scheme="dark", **PHONE) as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, colour[4:-1].split(","))) < 50
