import json
from dataclasses import replace
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgsum.extract.html.gallery import MAX_VIEWS
from imgsum.extract.html.product_page import MAX_DESCRIPTION_CHARS
from imgsum.extract.html.views import view_key
from imgsum.filters.site_currency import SiteCurrencies
from imgsum.schemas.drops import Drop
from tests.extract.product_pages import ABOUT, NAME, PLATFORMS, ProductPage, each, linked, preview
from tests.extract.shops import PLAIN_CARD, listing, page, read, repeat

PHOTOS = f'<div class="product-gallery">{each("<img src=/p/@@.jpg>")}</div>'
OFFER = f"<div><h1>{NAME}</h1><p>$49.00</p><button>Add to cart</button></div>"
KETTLE = ProductPage("/products/copper-kettle", f"<div>{PHOTOS}{OFFER}</div>")


def marks_of(result, marks=KETTLE.marks):
    """Each view's mark, or its URLs if they are not all of one view."""
    return [
        next((mark for mark in marks if all(mark in url for url in urls)), urls)
        for urls in result.gallery
    ]


@pytest.mark.parametrize("shop", PLATFORMS.values(), ids=PLATFORMS)
def test_a_platforms_page_gives_its_product_and_each_view_once(shop):
    result = shop.read()
    assert marks_of(result, shop.marks) == list(shop.marks)
    assert (result.name, result.description) == (NAME, ABOUT)
    assert (result.price, result.currency) == (49, "EUR")
    assert result.is_usable_shop and result.drop_reason == Drop.NOT_MULTI_PRODUCT
    assert result.products == []


def test_a_thumbnail_is_fetched_last():
    first, *_, last = PLATFORMS["opencart"].read().gallery[1]
    assert first.endswith("v12-500x500.jpg") and last.endswith("v12-74x74.jpg")


def test_a_gallery_that_opens_a_modal_is_found_without_structured_data():
    photos = each('<div class="product__modal-opener"><img src="/p/@@.jpg"></div>')
    content = f'<div><div class="product-gallery">{photos}</div>{OFFER}</div>'
    assert marks_of(replace(KETTLE, content=content).read()) == list(KETTLE.marks)


@pytest.mark.parametrize("name", ["Oak Spoon", f"{NAME} Lid"])
def test_a_related_product_that_is_declared_first_lends_nothing(name):
    offer = {"price": "5.00", "priceCurrency": "EUR"}
    other = linked(name=name, description="Of oak.", image="/p/oak.jpg", offers=offer)
    result = replace(KETTLE, head=other + linked(image="/p/v11.jpg")).read()
    assert (result.description, result.price) == (ABOUT, 49)


def test_a_description_is_no_related_products_text_and_holds_no_comment():
    card = '<div class="product-description"><h3><a href="/s">Oak Spoon</a></h3>Oiled by hand'
    own = f'<div id="description"><!-- <p>Ask Ann to check</p> --><p>{ABOUT}</p></div>'
    assert replace(KETTLE, content=KETTLE.content + own + card).read().description == ABOUT


def test_the_declared_photo_comes_first():
    result = replace(KETTLE, head=linked(image="/p/v12.jpg")).read()
    assert marks_of(result) == ["v12", "v11", "v13"]


@pytest.mark.parametrize(
    ("path", "content", "head"),
    [
        ("/", KETTLE.content, linked(image="/p/v11.jpg")),
        ("/pages/our-workshop", OFFER, ""),
        (
            "/blog/copper-kettle",
            KETTLE.content,
            '<script type="application/ld+json">{"@type":"Article"}</script>',
        ),
        ("/copper-kettle", f"<h1>{NAME}</h1>{PHOTOS}", preview("/p/v11.jpg", "website")),
        ("/collections/kettles", f"<h1>Kettles</h1><ul>{repeat(PLAIN_CARD, 1)}</ul>", ""),
    ],
    ids=["home page", "shop's own page", "article", "photo album", "listing of one"],
)
def test_another_kind_of_page_has_no_product(path, content, head):
    result = ProductPage(path, content, head).read()
    assert (result.name, result.gallery, result.price) == (None, [], None)


def test_a_listing_has_no_product_though_it_declares_one():
    result = read(listing(repeat(PLAIN_CARD, 8), head=linked(image="/i/photo-0.jpg")))
    assert result.multi_product and (result.name, result.gallery) == (None, [])


@pytest.mark.parametrize("shared", ["/shop-logo.png", "/social-share.jpg", "/storefront.jpg"])
def test_a_product_without_a_photo_takes_no_other(shared):
    content = f'<div><div class="product-gallery"><img src="/placeholder.png"></div>{OFFER}</div>'
    result = replace(KETTLE, content=content, head=preview(shared, "website")).read()
    assert (result.name, result.gallery) == (NAME, [])


def test_a_word_of_the_products_name_rules_out_no_photo():
    content = KETTLE.content.replace(NAME, "Logo Tee").replace("/p/", "/p/logo-tee-")
    result = replace(KETTLE, content=content, head=linked(name="Logo Tee")).read()
    assert marks_of(result) == list(KETTLE.marks)


@pytest.mark.parametrize("first", ["Kiln", "Customer Login", "Free shipping over $50"])
def test_the_name_is_the_heading_that_the_title_repeats(first):
    content = f"<h1>{first}</h1>{KETTLE.content.replace('h1', 'h2')}"
    head = '<meta property="og:site_name" content="Kiln">'
    assert replace(KETTLE, content=content, head=head).read().name == NAME


def test_a_description_is_plain_text_and_bounded():
    markup = "&lt;p&gt;Holds 2&amp;nbsp;l.&lt;/p&gt;<style>p{}</style><ul><li>Tin-<b>lined</b></li>"
    result = replace(KETTLE, head=linked(description=markup + "<p>Shiny. " * 900)).read()
    assert result.description.startswith("Holds 2 l.\nTin-lined\nShiny.\n")
    assert result.description.endswith("Shiny.")
    assert len(result.description) <= MAX_DESCRIPTION_CHARS


def test_the_category_is_declared_or_else_the_breadcrumbs_last():
    steps = "".join(f'<a href="/{s}">{s}</a>' for s in ("Start", "Kitchen", "Kettles", NAME))
    shop = replace(KETTLE, content=f'<nav class="breadcrumb">{steps}</nav>{KETTLE.content}')
    assert shop.read().category == "Kettles"
    declared = replace(shop, head=linked(category="Cookware", brand={"name": "Alder &amp; Co"}))
    assert (declared.read().category, declared.read().brand) == ("Cookware", "Alder & Co")
    script = 'var meta = {"product":{"id":1,"vendor":"Alder","type":"Pots \\u0026 pans"}};'
    shopify = replace(shop, head=f"<script>{script}</script>").read()
    assert (shopify.category, shopify.brand) == ("Pots & pans", "Alder")


def test_a_bare_dollar_is_settled_by_the_sites_other_pages():
    bare, currencies = KETTLE.read(), SiteCurrencies()
    assert (bare.price, bare.currency) == (49, None)
    currencies.add(replace(KETTLE, head=linked(offers={"price": 5, "priceCurrency": "CAD"})).read())
    assert currencies.of(bare) == "CAD"


def test_a_gallery_is_bounded():
    photos = repeat('<img src="/p/side-@.jpg">', 500)
    result = replace(
        KETTLE, content=f'<div><div class="gallery">{photos}</div>{OFFER}</div>'
    ).read()
    assert len(result.gallery) == MAX_VIEWS


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ("/ids/155-55-55/kettle.jpg", "/ids/155/kettle.jpg?v=2", "/ids/156-55-55/kettle.jpg"),
        (
            "/il/3a/1555536/il_75x75.15_ab.jpg",
            "/il/3a/1555536/il_794xN.15_ab.jpg",
            "/il/3a/1555537/il_75x75.16_cd.jpg",
        ),
        ("/I/61w._AC_US40_.jpg", "/I/61w._AC_SL1500_.jpg", "/I/81a._AC_US40_.jpg"),
        ("/resize_cache/iblock/5a/90_90_1/5af.jpg", "/iblock/5a/5af.jpg", "/iblock/5a/5ae.jpg"),
        (
            "/files/123456/65x65x2/kettle.jpg",
            "/files/123456/600x600x2/kettle.jpg",
            "/files/123457/65x65x2/kettle.jpg",
        ),
        ("/is/image/K12?$thumb$", "/is/image/K12?wid=900", "/is/image/K12_b?$thumb$"),
        ("/show.php?id=1&w=50", "/show.php?id=1&w=900", "/show.php?id=2&w=50"),
        ("/IMG_1200_small.jpg", "/IMG_1200.png.webp", "/IMG_1300.jpg"),
    ],
)
def test_sizes_are_one_view_and_other_photos_are_not(one, same, other):
    assert view_key(one) == view_key(same) != view_key(other)


KEYS = "name image description brand category offers hasVariant @id url itemListElement item"
VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "\ud800", "/p/v11.jpg", "&#" + "9" * 5000]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES))
def test_any_structured_data_gives_a_row_that_can_be_written(fields):
    trail = linked(**{"@type": "BreadcrumbList"}, **fields)
    script = f"<script>{json.dumps({'images': [*fields.values(), '/p/v11.jpg']})}</script>"
    content = f'<div><img class="zoom" src="/p/v11.jpg">{OFFER}</div>{script}'
    result = replace(KETTLE, content=content, head=linked(**fields) + trail).read()
    texts = [result.name, result.description, result.brand, result.category]
    assert result.gallery and "".join(filter(None, chain(texts, *result.gallery))).encode()


def test_a_shops_front_or_product_counts_though_it_declares_an_article():
    head = '<script type="application/ld+json">{"@type": "Article"}</script>'
    front = page('<div class="product-grid"><img src="/mug.jpg" alt="A blue mug"></div>', head=head)
    assert [image.alt for image in read(front, "https://kiln.example/").alt_images] == [
        "A blue mug"
    ]
    content = f'<div class="product-details">{PHOTOS}{OFFER}</div>'
    head += preview("/p/v11.jpg", "article")
    assert ProductPage("/copper-kettle/", content, head).read().name == NAME
