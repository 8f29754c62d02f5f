from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.extract.html import language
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
    "card",
    [
        PLAIN_CARD.replace("</li>", "<button>এখনই অর্ডার করুন</button></li>"),
        PLAIN_CARD.replace("@</a>", "@ 陶瓷马克杯 手工</a>"),
        PLAIN_CARD.replace("@</a>", "@ كوب خزفي مصنوع يدويا</a>"),
    ],
)
def test_a_listing_partly_in_another_script_is_english(card):
    assert read(listing(repeat(card, 20))).english


def test_a_shop_in_another_script_with_latin_names_is_not():
    words = "Мы отправляем каждый заказ в течение двух дней, и вы можете бесплатно вернуть его"
    markup = f'<title>Кружки для чая</title><a href="/cart"></a><ul>{CARDS}</ul><p>{words}</p>'
    assert read(markup).english is False


def test_filler_text_is_no_language():
    filler = "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor "
    filler += "incididunt ut labore et dolore magna aliqua, quis nostrud exercitation ullamco. "
    assert read(listing(CARDS, after=f"<p>{filler * 4}</p>")).english


def test_the_language_is_told_where_cld2_is_not_installed(monkeypatch):
    monkeypatch.setattr(language, "pycld2", None)
    assert language.english_share("We ship every order within two days, for free.", "") == 1
    assert language.english_share("Wir versenden jede Bestellung in zwei Tagen.", "") == 0


SIGNS_OF_SHOPS = [
    '<a href="/cart">Cart</a>',
    "<button>Buy now</button>",
    '<link href="/cdn/shop/a.css">',
    '<div class="product-grid"></div>',
    "<button>Filters</button>",
    "<option>Price, low to high</option>",
    '<script type="application/ld+json">{"@type":"Product"}</script>',
    '<meta content="product" property="og:type">',
    '<script type="application/ld+json">{"@type":"Article"}</script>',
]


@given(
    st.sets(st.sampled_from(SIGNS_OF_SHOPS), max_size=4),
    st.sampled_from(["", "$9", "<i>K</i><i>Sh</i> 900", "Sold out", '<b class="price">90</b>']),
    st.sampled_from(["/products/", "/"]),
    st.sampled_from([1.0, 2.0, 3.0]),
    st.sampled_from(["/mugs", "/shop/mugs", "/products"]),
)
def test_the_prefilter_changes_no_verdict(signs, offer, path, min_shopping, address):
    cards = repeat(f'<li><a href="{path}mug-@"><img src="/@.jpg">Mug @</a>{offer}</li>', 6)
    markup = f"<title>Mugs for the kitchen</title>{''.join(sorted(signs))}<ul>{cards}</ul>"
    url = f"https://kiln.example{address}"
    quick, full = (
        read(markup, url, prefilter=on, min_shopping=min_shopping) for on in (True, False)
    )
    assert quick == full if full.shopping else quick.drop_reason == Drop.NOT_SHOPPING


CART_AND_PRICE = '<title>Rain</title><a href="/cart"></a><p>The dam cost $9 million.</p>'
ARTICLE = '<script type="application/ld+json">{"@type": "BlogPosting"}</script>'
LONG_TEXT = "<p>It rained all day, and the river rose.</p>" * 20_000


@pytest.mark.parametrize(
    ("rest", "is_parsed"),
    [
        (repeat('<p><img src="/@.jpg">The river at @ in the morning</p>', 6), False),
        ('<img src="/dam.jpg"><p>It is $2 to cross, and $3 by night.</p>', False),
        (repeat('<p><img src="/@.jpg">Mug @, $9</p>', 2), True),
        (repeat('<p><a style="background:url(/@.jpg)">Mug @</a>Sold out</p>', 2), True),
        (repeat('<a href="/item/@"><IMG SRC="/@.jpg">Mug @</a>', 3), True),
        ('<script>state = {"mugs": [{"price": 9}]}</script>', True),
        (repeat('<p><img src="/@.jpg">Mug @, $9</p>', 2) + LONG_TEXT, True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_page_with_few_signs_is_parsed_only_if_it_may_hold_cards(rest, is_parsed):
    assert bool(read(CART_AND_PRICE + rest, "https://news.example/rain").scores) is is_parsed


@pytest.mark.parametrize(
    "price", ["from USD 20", "20 AED each", "KSh 900", "R 1 249", "49,-", "900/=", "<i>₦</i>9.50"]
)
def test_the_prefilter_keeps_cards_however_they_write_a_price(price):
    cards = repeat(f'<li><a href="/mug-@"><img src="/@.jpg">Mug @</a><p>{price}</p></li>', 6)
    assert read(f"{CART_AND_PRICE}<ul>{cards}</ul>", "https://kiln.example/mugs").multi_product


@pytest.mark.parametrize(
    "article",
    [
        '<script type="application/ld+json">{"hasPart": [{"@type": "BlogPosting"}]}</script>',
        '<script>latest = {"@type": "BlogPosting"}</script>',
        f"<!-- {ARTICLE} -->",
    ],
)
def test_the_prefilter_keeps_a_listing_that_only_mentions_an_article(article):
    markup = f"{CART_AND_PRICE}<ul>{CARDS}</ul>{article}"
    assert read(markup, "https://kiln.example/mugs").multi_product


@pytest.mark.parametrize("declared", ["", ARTICLE])
def test_a_page_with_few_signs_can_still_opt_out(declared):
    markup = '<meta name="robots" content="noai">' + declared + CART_AND_PRICE
    assert read(markup, "https://news.example/rain").drop_reason == Drop.OPTED_OUT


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
        (b"<title>&#" + b"9" * 5000 + b";</title>", [], "\ufffd"),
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


ALT = "Potter’s crème mug 0"
ACCENTED = LISTING.replace("Stoneware mug", ALT[:-2]).replace("Stoneware Mugs", "Crème Mugs")


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (ACCENTED.encode() + b"<p>\xa9 Kiln", HTML),
        (b"<meta charset=utf-8><!-- \xa9 -->" + ACCENTED.encode(), []),
        (ACCENTED.encode(), []),
        (ACCENTED.encode("utf-8-sig"), charset("latin1")),
        (ACCENTED.encode("cp1252"), []),
        (ACCENTED.encode("cp1252"), charset("latin1")),
        (b"<meta charset=us-ascii>" + ACCENTED.encode("cp1252"), []),
        (b"<meta charset=UTF-16>" + ACCENTED.encode(), []),
        (b"<meta charset=koi8-r>" + ACCENTED.encode(), HTML),
    ],
    ids=range(9),
)
def test_a_page_is_decoded_as_by_a_browser(body, headers):
    result = read(body, headers=headers)
    assert result.title == "Crème Mugs | Kiln"
    assert result.alt_images[0].alt == result.product_names[0] == ALT


@pytest.mark.parametrize("title", ["Mugs £5", "Men’s Mugs £5", "Piñata Mugs", "12” Mugs, ½ pint"])
def test_undeclared_windows_1252_with_few_marks(title):
    body = listing(CARDS.replace("$", "£"), title=title).encode("cp1252")
    result = read(body, "https://kiln.example.com/mugs", headers=[])
    assert (result.title, result.currency) == (title, "GBP")


def test_an_undeclared_page_in_another_script_is_still_told():
    title = "Мы отправляем каждый заказ в течение двух дней, и вы можете бесплатно вернуть его"
    assert read(f"<title>{title}</title><p>{title * 4}".encode("cp1251"), headers=[]).title == title


@pytest.mark.parametrize(("damage", "shown"), [(b"\xe9", "\ufffd"), (b"\x07", "\x07")])
def test_damage_in_a_text_stays_visible(damage, shown):
    result = read(LISTING.encode().replace(b"Stoneware", b"Stone" + damage + b"ware"))
    for text in (result.title, result.alt_images[0].alt, result.product_names[0]):
        assert text.startswith(f"Stone{shown}ware")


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
    "repeated body tags": (lambda: repeat("<body a@>", 40_000), "a tag with over 5000 attributes"),
    "few unclosed tags before many blocks": (
        lambda: "<p>" + repeat("<font color=@>", 40) + "<p>x" * 60_000,
        "too many unclosed formatting tags",
    ),
    "unclosed tags without attributes": (
        lambda: "<p>" + "<B><I><U><s><em><tt><big>" * 3 + "<p>x" * 90_000,
        "too many unclosed formatting tags",
    ),
    "one large unclosed tag": (
        lambda: f'<p><b title="{"x" * 30_000}">' + "<p>x" * 20_000,
        "too many unclosed formatting tags",
    ),
    "ends in comments": (
        lambda: "<p>" + repeat("<b id=@><!--</b>-->", 290) + "<p>x" * 5000,
        "too many unclosed formatting tags",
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


def test_untidy_markup_that_is_quick_to_parse_is_read():
    untidy = "<body>" * 40_000 + "<p><font size=2>x" * 3000 + repeat("<p><i class=@></i>", 3000)
    assert photo_numbers(read(listing(CARDS, after=untidy))) == list(range(6))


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
