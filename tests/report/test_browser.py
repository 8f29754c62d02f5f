import base64
import shlex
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

SEARCH = "#search input"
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
    picture = "data:image/jpeg;base64," + base64.b64encode(thumbnail(photo())).decode()
    markup = report_page(Overview("varied", manifest, findings), lambda p, _: [picture] * len(p))
    (folder := tmp_path_factory.mktemp("varied")).joinpath("report.html").write_text(
        markup, "utf-8"
    )
    return folder


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def test_a_real_builds_report_can_be_searched_and_ordered_offline(browser, parquet):
    with opened(browser, parquet) as page:
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        summaries, search = page.locator("#groups h3:visible"), page.locator(SEARCH)
        assert summaries.count() == 4
        search.fill("SHIPPING leather")
        assert summaries.all_inner_texts() == ["leather boots"]
        search.fill("<script>")
        assert shops.HOSTILE[:60] in page.locator("#groups .source:visible").inner_text()
        search.fill("quaverly daughters")
        assert summaries.all_inner_texts() == ["lamps"]
        assert page.locator("#pairs .card:visible").count() == 5
        assert shops.LAMP_SHOP in page.inner_text("#group-sites li:visible")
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
        "shop15": ["lamps 11"],
        "hop15": ["lamps 11"],
        "train": [],
        "misfit": [],
        "open": [],
    }
    with opened(browser, varied) as page:
        for query, summaries in expected.items():
            page.fill(SEARCH, query)
            assert page.locator("#groups h3:visible").all_inner_texts() == summaries, query
        assert page.inner_text("#search p").startswith("Nothing among")
        page.fill(SEARCH, "example")
        assert page.inner_text("#search p").startswith("16 groups, 33 rejects among")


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


def test_back_closes_a_photo_and_closing_it_leaves_no_step_to_go_back(browser, varied):
    with opened(browser, varied) as page:
        page.click("nav a[href='#groups']")
        page.click("#groups img")
        page.keyboard.press("ArrowRight")
        page.go_back()
        page.wait_for_selector("#viewer", state="hidden")
        assert page.url.endswith("report.html#groups")
        page.go_forward()
        assert page.inner_text("#viewer h3:visible") == "earrings"
        with page.expect_navigation():
            page.keyboard.press("Escape")
        page.go_back()
        assert page.url.endswith("report.html") and not page.is_visible("#viewer")


def test_a_card_shows_a_late_misfit_without_being_opened(browser, varied):
    with opened(browser, varied) as page:
        card = page.locator("#groups .card").first
        assert card.locator("img:visible").count() == 7
        assert card.locator(".misfit img").is_visible()
        assert card.locator(".misfits").inner_text() == "1 misfit among 9 photos"


def test_the_copied_flags_keep_what_the_sliders_say(browser, full, command, tmp_path):
    flags, promised = [], {}
    with opened(browser, full, permissions=["clipboard-read", "clipboard-write"]) as page:
        for kind, column in (
            ("group", "rank"),
            ("pair", "caption_confidence"),
            ("product", "rank"),
        ):
            control = page.locator(f".score[data-flag*='{kind}s'][data-flag*='{column}']")
            control.locator("summary").click()
            control.locator("input").press("End")
            assert control.locator(".stay").inner_text() == "0"
            control.locator("input").press("ArrowLeft")
            threshold = float(control.locator(".threshold").inner_text())
            dropped, kept = (
                list(map(float, control.locator(f".sides > {side} .tile b").all_inner_texts()))
                for side in (".dropped", ":not(.dropped)")
            )
            assert max(dropped) < threshold <= min(kept)
            promised[kind] = int(control.locator(".stay").inner_text())
            control.locator(".copy").click()
            flags += shlex.split(page.evaluate("navigator.clipboard.readText()"))
        # A second flag for one table must not replace the first.
        flags += ["--keep-pairs", "unsafe_score < 1"]

    assert command("export", full, "--out", tmp_path / "new", "--workers", 1, *flags)[0] == 0

    before, after = (read_manifest(str(folder)).counts for folder in (full, tmp_path / "new"))
    assert all(0 < promised[kind] == after[kind].kept < before[kind].kept for kind in promised)
    with opened(browser, tmp_path / "new", **PHONE) as page:
        assert page.inner_text(".brand") == "imgsum report of an export"
        assert "does not meet the export's condition" in page.inner_text("#funnel")
        assert page.locator("#groups .card").count() == promised["group"]
        page.tap("#groups img")
        assert page.evaluate("document.querySelector('#viewer img').naturalWidth") > 0


def test_a_product_shows_its_offer_and_is_found_by_its_brand(browser, full):
    with opened(browser, full) as page:
        assert page.inner_text("#funnel h2:text-is('Products') + p").startswith("5 kept of 10")
        assert page.text_content("#product-ungrounded .card h3") == "wool hats"
        page.fill(SEARCH, "alder boots")
        card = page.locator("#products .card:visible")
        assert card.locator("h3, .source, .offer").all_inner_texts() == [
            "brown leather boots",
            "Alder Brown Leather Boots",
            "Alder · 49.00 EUR",
        ]
        card.locator(".open").click()
        assert page.locator("#viewer img:visible").count() == 4


def test_a_report_without_pixels_has_all_but_the_pictures(browser, no_pixels):
    with opened(browser, no_pixels) as page:
        assert page.locator("img").count() == 0
        assert page.locator(".score .tile:visible").count()
        page.fill(SEARCH, "leather boots")
        page.click("#groups .open:visible")
        assert page.locator("#viewer .name:visible").count() == 7


def test_the_report_of_an_empty_build_says_why_and_can_be_searched(browser, nothing_kept):
    with opened(browser, nothing_kept) as page:
        assert "hold no images" in page.inner_text(".notice")
        assert page.locator(".score, .gallery, #sites").count() == 0
        page.fill(SEARCH, "crawl does not hold")
        assert page.locator("#image-not_in_crawl .reject:visible").count() == 6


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
        page.fill(SEARCH, "rings")
        page.click("nav a[href='#groups']")
        page.fill(SEARCH, "boots")
        page.go_back()
        shown = {"rings": ["rings"], "boots": ["men’s boots"]}[page.input_value(SEARCH)]
        assert summaries.all_inner_texts() == shown
        page.fill(SEARCH, "earrings")
        page.goto("data:text/html,elsewhere")
        page.go_back()
        assert (page.input_value(SEARCH), summaries.count()) == ("earrings", 1)


def test_a_linked_reason_opens_and_its_rejects_can_be_searched(browser, varied):
    with opened(browser, varied, "#page-not_shopping") as page:
        rejects = page.locator("#rejects .reject:visible")
        assert rejects.count() == 6
        assert page.inner_text("#page-not_shopping .status span") == "Showing 6 of these 33."
        page.click("#page-not_shopping summary")
        page.fill(SEARCH, "blog27")
        assert rejects.locator(".source").all_inner_texts() == ["Post 27"]
        assert not page.is_visible("#page-not_english")
        page.evaluate("location.hash = 'page-not_english'")
        page.wait_for_selector("#page-not_english[open]")
        assert page.input_value(SEARCH) == ""


def test_on_a_phone_a_tap_opens_a_group_and_links_are_far_enough_apart(browser, varied):
    with opened(browser, varied, **PHONE) as page:
        assert min(link.bounding_box()["height"] for link in page.locator("#funnel a").all()) >= 44
        page.tap("#groups img")
        assert page.locator("#viewer img").first.bounding_box()["width"] >= 150
        assert page.evaluate("document.querySelector('#viewer').scrollWidth") <= 340
        page.tap("#viewer .close")
        assert not page.is_visible("#viewer")


@pytest.mark.parametrize("build", ["parquet", "full", "no_pixels", "nothing_kept"])
def test_it_fits_a_phone_in_dark_mode(browser, build, request):
    with opened(browser, request.getfixturevalue(build), color_scheme="dark", **PHONE) as page:
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, colour[4:-1].split(","))) < 50
