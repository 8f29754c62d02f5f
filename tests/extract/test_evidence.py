from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from imgsum.extract.html.evidence import page_evidence
from imgsum.extract.html.structured import Scripts
from imgsum.schemas.text import Evidence
from tests.extract.shops import PLAIN_CARD, listing, read, repeat

URL = "https://WWW.Pike.example/collections/pans?page=2"


def evidence_of(markup):
    tree = LexborHTMLParser(markup)
    return page_evidence(tree, Scripts(tree.css("script")), URL)


def test_a_page_with_everything():
    tree = LexborHTMLParser("""<head>
    <meta property="og:site_name" content="Pike &amp;amp; Co">
    <meta name="Description" content="Pans  for life.">
    <script type="application/ld+json">[{"@type": "Organization", "name": "Pike Ltd"},
      {"@type": "Product", "brand": {"@type": "Brand", "name": "Harvest"}}, {"brand": "Forge"},]
    </script></head>
    <a class="navbar-brand">Menu</a>
    <nav class="breadcrumbs"><a>Home</a> / <a>Pans</a><script>x = 1</script></nav>
    <h1>Frying <b>Pans</b></h1><p>After the heading</p>
    <div class="card__vendor"><span>Vendor:</span> Ember</div>
    <span class="product-item-brand">By Kiln</span>
    <div itemprop="brand"><img alt="Oro"></div>""")
    before = tree.html
    assert page_evidence(tree, Scripts(tree.css("script")), URL) == Evidence(
        host="www.pike.example",
        site_names=["Pike & Co", "Pike Ltd"],
        brands=["Harvest", "Forge", "Ember", "Kiln", "Oro"],
        heading="Frying Pans",
        breadcrumb=["Home", "Pans"],
        description="Pans for life.",
        path="/collections/pans?page=2",
    )
    assert tree.html == before


@pytest.mark.parametrize(
    "markup",
    [
        '<a class="header__logo"><img alt="Pike"></a>',
        '<img class="site-logo" alt="Pike">',
        '<h1 class="logo"><a>Pike</a></h1>',
    ],
)
def test_the_logo_names_a_site_that_states_no_name(markup):
    assert evidence_of(markup).logos == ["Pike"]


HUGE = {
    "deep": '<div class="logo breadcrumb product-vendor">' * 3_000 + "x",
    "wide": "".join(f'<p class="product-brand">b{n}</p>' for n in range(50_000)),
    "long": f'<meta name="description" content="{"a " * 500_000}"><h1>{"&#9" * 300_000}</h1>',
    "json": '<script type="application/ld+json">' + '"brand":{"@type":"Store"' * 50_000,
}


@pytest.mark.parametrize("kind", HUGE)
def test_evidence_stays_small(kind):
    assert len(repr(evidence_of(HUGE[kind]))) < 2_000


PIECES = [
    "<meta name>",
    "<meta property=og:site_name content",
    "<h1>",
    "<img class=logo alt",
    "<p itemprop=brand class>",
    "<ol class=breadcrumb>",
    "<script type=application/ld+json>",
    '"brand":"',
    "<frameset>",
    "&#xd800;",
    *'="> ',
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20), st.text(max_size=20))
def test_any_page_gives_text_that_can_be_stored(pieces, url):
    tree = LexborHTMLParser("".join(pieces))
    evidence = page_evidence(tree, Scripts(tree.css("script")), url)
    for value in filter(None, asdict(evidence).values()):
        assert "".join(value).encode().decode() == "".join(value)


@pytest.mark.parametrize(
    "mention",
    [
        '<input type="checkbox" name="filter.p.vendor" value="BRAND">',
        '<a href="/collections/vendors?q=BRAND">More</a>',
        '<a href="/product-brand/BRAND/">More</a>',
        '<a href="?filter_brand=BRAND&amp;page=1">More</a>',
        '<script>var meta = {"products":[{"id":1,"vendor":"BRAND"}]};</script>',
    ],
)
def test_a_listing_names_the_brand_in_its_title(mention):
    mentions = "".join(mention.replace("BRAND", brand) for brand in ("Fell", "Pike", "Fellow"))
    markup = listing(repeat(PLAIN_CARD, 6), after=mentions, title="Fellow Mugs | Kiln")
    assert read(markup).evidence.brands == ["Fellow"]
