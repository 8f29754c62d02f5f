from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.schemas.drops import Drop
from tests.extract.shops import HTML, PLAIN_CARD, listing, photo_numbers, read, repeat

CARDS = repeat(PLAIN_CARD, 6)
LISTING = listing(CARDS)
NEWS = "<title>Rain</title><p>It rained all day, and the river rose.</p>"


def charset(name):
    return [("content-type", f"text/html; charset={name}")]


def test_a_shop_page_has_its_text_and_evidence():
    result = read(LISTING, max_text_chars=40)
    assert result.text == "Stoneware Mugs | Kiln Mugs Sort by Featu"
    assert result.evidence.heading == "Mugs"


@pytest.mark.parametrize("prefilter", [True, False])
def test_a_page_that_is_no_shop_is_asked_nothing_more(prefilter):
    result = read(NEWS, prefilter=prefilter)
    assert (result.title, result.drop_reason) == ("Rain", Drop.NOT_SHOPPING)
    assert (result.shopping, result.english, result.multi_product) == (False, None, None)
    assert bool(result.scores) is not prefilter


def test_shop_words_in_scripts_make_no_shop():
    script = '<script>words = ["Add to cart", "product-card", "<b>$5</b>", "/cart/"]</script>'
    assert read(NEWS + script, prefilter=False).scores["shopping"] == 0


def test_language_is_judged_by_the_text_and_not_by_the_lang_attribute():
    cards = repeat(PLAIN_CARD.replace("Stoneware mug", "Schöne Tasse für jeden Tag"), 8)
    german = f'<html lang="en"><title>Tassen und Becher</title><a href="/cart"></a><ul>{cards}</ul>'
    result = read(german)
    assert (result.english, result.drop_reason, result.alt_images) == (False, Drop.NOT_ENGLISH, [])
    assert read(LISTING.replace("<html>", '<html lang="de">')).english


def test_english_product_names_do_not_make_a_shop_english():
    cards = repeat(PLAIN_CARD.replace("Stoneware mug", "The Morning Light Coffee Mug With Lid"), 30)
    words = "Wij versturen elke bestelling binnen twee dagen en je mag alles gratis terugsturen, "
    words += "ook als je het pakket al hebt geopend of gewoon van gedachten bent veranderd."
    markup = f'<title>Mokken</title><a href="/cart"></a><ul>{cards}</ul><p>{words}</p>'
    assert read(markup).english is False


@pytest.mark.parametrize(
    ("head", "headers", "detail"),
    [
        ('<META NAME="Robots" content="index, NoAI">', HTML, "noai"),
        ('<meta name="tdm-reservation" content="1">', HTML, "tdm-reservation: 1"),
        ("", [*HTML, ("x-robots-tag", "noimageai")], "noimageai"),
    ],
)
def test_an_opted_out_page_gives_nothing(head, headers, detail):
    result = read(listing(CARDS, head=head), headers=headers)
    assert (result.drop_reason, result.drop_detail) == (Drop.OPTED_OUT, detail)
    assert (result.products, result.alt_images, result.text) == ([], [], None)


@pytest.mark.parametrize(
    ("body", "headers", "title"),
    [
        (
            b"<TITLE lang=en>\n Tea &amp;\tcake&nbsp;&#8211; 2 < 3 </TITLE>",
            [],
            "Tea & cake – 2 < 3",
        ),
        (b"<!-- <title>a</title> --><script>'<title>b'</script><title>c</title>", [], "c"),
        (b"<svg><title>icon</title></svg><title>c</title>", [], "c"),
        (b"<title>Cut sho", [], "Cut sho"),
        (b"<title></title>", [], ""),
        (b"<p>None", [], None),
        (b"", [], None),
        (b"<title>Men\x92s caf\xe9</title>", charset("ISO-8859-1"), "Men’s café"),
        (b"<title>Men\x92s caf\xe9</title>", charset("windows-1252"), "Men’s café"),
        ("<title>Чай</title><meta charset=koi8-r>".encode("koi8-r"), [], "Чай"),
        ("<title>お茶</title>".encode("shift_jis"), charset("Shift_JIS"), "お茶"),
        ("<title>Café</title>".encode("utf-16"), [], "Café"),
        ("<title>Café</title>".encode("utf-8-sig"), charset("iso-8859-1"), "Café"),
        ("<title>Café</title>".encode(), charset("no-such"), "Café"),
        (b"<title>&#" + b"9" * 5000 + b";</title>", [], "\ufffd;"),
    ],
)
def test_titles(body, headers, title):
    assert read(body, headers=headers).title == title


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_a_listing_in_another_charset(encoding):
    body = LISTING.replace("$", "£").replace("mug ", "café mug ").encode(encoding)
    result = read(body, headers=charset(encoding))
    assert "priced_cards" in result.scores
    assert result.alt_images[0].alt == "Stoneware café mug 0"


def test_a_body_cut_inside_a_character_keeps_its_charset():
    body = (LISTING.replace("mug ", "café mug ") + "é").encode()[:-1]
    assert read(body).alt_images[0].alt == "Stoneware café mug 0"


HOSTILE = {
    "images": (lambda: '<img src="/a.jpg">' * 100_000, "over 10000 images"),
    "tags": (lambda: "<br>" * 300_000, "over 200000 tags"),
    "depth": (lambda: "<div>" * 10_000 + '<img src="/a.jpg">', "over 512 levels deep"),
    "great depth": (lambda: "<div>" * 190_000, "over 512 levels deep"),
    "depth behind false ends": (lambda: "<div></span>" * 90_000, "over 512 levels deep"),
    "depth in steps": (lambda: ("<div>" * 400 + "<br>" * 3600) * 45, "over 512 levels deep"),
    "attributes": (
        lambda: "<p " + " ".join(f"a{n}" for n in range(200_000)) + ">",
        "a tag with over 5000 attributes",
    ),
    "reopened formatting": (
        lambda: "<p>" + repeat("<b id=@>", 3000) + "<p>x" * 8000,
        "too many unclosed formatting tags",
    ),
}


@pytest.mark.parametrize(("make", "detail"), HOSTILE.values(), ids=HOSTILE)
def test_pages_past_a_limit_are_refused(make, detail):
    result = read(listing(CARDS, after=make()))
    assert (result.drop_reason, result.drop_detail) == (Drop.PAGE_TOO_COMPLEX, detail)
    assert result.title == "Stoneware Mugs | Kiln"


def test_scripts_do_not_count_against_the_limits():
    code = "a<b " + " ".join(f"x{n}" for n in range(9000)) + r'"<i class=a>x<\/i>"' * 1000
    assert read(listing(CARDS, head=f"<script>{code}</script>")).multi_product


MEGABYTE = 1_000_000


@pytest.mark.parametrize("filler", ["a", " ", ",", "a 1w,", "url(", "<", "1", "&#", '"/', "a-"])
def test_a_megabyte_in_any_one_place_does_no_harm(filler):
    """A step that took quadratic time would not end."""
    long = filler * (MEGABYTE // 8 // len(filler))
    attributes = " ".join(
        f"{name}='{long}'" for name in ("srcset", "style", "class", ":src", "alt")
    )
    markup = listing(
        CARDS, title=long * 8 if filler != "<" else "Mugs", after=f"<img {attributes}>"
    )
    result = read(markup, max_tags=MEGABYTE, min_english=0.0)
    assert len(result.title) <= 1000
    assert photo_numbers(result) == list(range(6))


PIECES = [
    *"<>\"'=/&\0\x85\ufffe",
    *["<li>", "</ul>", "<main>", "<h1>", "<img ", "<table>", "<svg>", "<script>", "<!--", "<base "],
    *[
        "<frameset>",
        "<template>",
        "<picture>",
        "href=//[",
        "src=",
        "\\ud800",
        "&#xd800;",
        "</body>",
    ],
    '<script type="application/ld+json">[{"@graph":[1,{"@type":[{}]}]},null]</script>',
]


@given(st.lists(st.tuples(st.integers(0, len(LISTING)), st.sampled_from(PIECES)), max_size=12))
def test_broken_markup_never_raises(insertions):
    markup = LISTING
    for position, piece in insertions:
        markup = markup[:position] + piece + markup[position:]
    result = read(markup, prefilter=False)
    assert (result.drop_reason is None) == bool(result.multi_product)
    assert repr(result).encode()


@given(st.binary(max_size=200), st.sampled_from(["utf-8", "utf-7", "utf-16", "hex", "idna", "\0"]))
def test_any_bytes_in_any_charset_never_raise(noise, name):
    body = b"<title>" + noise + b"</title>" + LISTING.encode() + noise
    assert repr(read(body, headers=charset(name), prefilter=False)).encode()


@pytest.mark.parametrize(
    "url", ["", "http://[", "file:///mugs", "https://kiln.example/" + "a/" * 9999]
)
def test_an_odd_page_url_never_raises(url):
    assert read(LISTING, url).shopping


def test_threads_get_the_same_answer():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(read, [LISTING + " " * 200_000] * 40))
    assert all(result == results[0] for result in results)
