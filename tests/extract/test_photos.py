# ruff: noqa: E501

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.extract.html.photo_urls import Base, best_first, sources_of
from tests.extract.shops import BLANK, PLAIN_CARD, listing, page, photo_numbers, read, repeat

SHOP = "https://kiln.example"
PHOTO = '<img src="/i/photo-@.jpg" alt="Stoneware mug @">'


def cards_with(images, **options):
    return read(listing(repeat(PLAIN_CARD.replace(PHOTO, images), 6), **options))


@pytest.mark.parametrize(
    ("images", "urls"),
    [
        (f'<img src="{BLANK}" data-src="/@.jpg">', ["/0.jpg"]),
        ('<img src="/i/8f3a.jpg" data-original="/@.jpg">', ["/0.jpg"]),
        (f'<img src="{BLANK}" data-original="i/big mug @.jpg">', ["/i/big%20mug%200.jpg"]),
        (f'<img src="{BLANK}" data-original="thumb.php?id=@">', ["/thumb.php?id=0"]),
        ('<img src="/skin/loader.gif" data-echo="/@.jpg">', ["/0.jpg"]),
        (f'<img src="{BLANK}" rel="/@.jpg">', ["/0.jpg"]),
        ('<img src="/@.jpg" data-hover-src="/back-@.jpg" data-image="/side-@.jpg">', ["/0.jpg"]),
        ('<img src="/@.jpg" data-url="/products/mug-@">', ["/0.jpg"]),
        ('<img src="/@.jpg" srcset="data:image/svg+xml;utf8,<svg a b/>">', ["/0.jpg"]),
        (f'<img src="{BLANK}"><noscript><img src="/@.jpg"></noscript>', ["/0.jpg"]),
        ("""<div style="background-image: url('/a (@).jpg')"></div>""", ["/a%20(0).jpg"]),
        ('<div data-bg="/@.jpg"></div>', ["/0.jpg"]),
        (r"""<img data-image='{"src":"\/@.jpg","next":"\/b@.jpg"}'>""", ["/0.jpg"]),
        ("""<img :src="chosen || '/@.jpg'">""", ["/0.jpg"]),
        ('<img src=" /big mug @.jpg\n">', ["/big%20mug%200.jpg"]),
        (f'<img src="{BLANK}" srcset="{BLANK} 1w, /@.jpg 600w">', ["/0.jpg"]),
        ('<img data-srcset="data:image/svg+xml,%3Csvg/%3E, /@.jpg 2x">', ["/0.jpg"]),
        ('<img src="/9\u202fAM-@.jpg">', ["/9%E2%80%AFAM-0.jpg"]),
        ('<img srcset="/a\xa0b\u3000@.jpg 600w">', ["/a%C2%A0b%E3%80%800.jpg"]),
        (r'<img src="..\i\@.jpg">', ["/i/0.jpg"]),
        ('<img src="i//small/./@.jpg">', ["/i//small/0.jpg"]),
        ('<img src="HTTPS://Kiln.example:443/i/../\t@.jpg">', ["/0.jpg"]),
        ('<img src="/media/@">', ["/media/0"]),
        ('<img src="../i/@.jpg">', ["/i/0.jpg"]),
        ('<img src="/blank-tee-@.png">', ["/blank-tee-0.png"]),
        ('<img src="/vase-@-transparent.png">', ["/vase-0-transparent.png"]),
        ('<img src="/@_1x1.jpg">', ["/0_1x1.jpg"]),
        ('<img src="/@_1x1.jpg" data-src="/@_300x.jpg">', ["/0_300x.jpg"]),
        (
            '<img src="/d_no-image.png/@?default=placeholder">',
            ["/d_no-image.png/0?default=placeholder"],
        ),
        ('<img src="/logo-tee-@.jpg">', ["/logo-tee-0.jpg"]),
        (
            '<img srcset="/w_90,h_90/@.jpg 90w,/w_2000,h_2000/@.jpg 2000w, /w_600,h_600/@.jpg 600w">',
            ["/w_600,h_600/0.jpg", "/w_2000,h_2000/0.jpg", "/w_90,h_90/0.jpg"],
        ),
        ('<img srcset="/a @.jpg 300w, /a big @.jpg 800w">', ["/a%20big%200.jpg", "/a%200.jpg"]),
        ('<img srcset="/@.jpg, /@-x2.jpg 2x">', ["/0.jpg", "/0-x2.jpg"]),
        ('<img data-src="/@_{width}x.jpg">', ["/0_720x.jpg", "/0_%7Bwidth%7Dx.jpg"]),
        ('<img src="/@_50x.jpg" data-src="/@_600x.jpg">', ["/0_600x.jpg", "/0_50x.jpg"]),
        (
            '<picture><source type="image/avif" srcset="/av/@ 800w"><img src="/@.jpg"></picture>',
            ["/0.jpg", "/av/0"],
        ),
        (
            '<img src="/_next/image?url=%2F@.jpg&w=640"><img src="/_next/image?url=%2Fb@.jpg&w=640">',
            ["/_next/image?url=%2F0.jpg&w=640"],
        ),
    ],
)
def test_every_form_of_a_photo(images, urls):
    products = cards_with(images).products
    assert len(products) == 6
    assert products[0] == [SHOP + url for url in urls]


@pytest.mark.parametrize(
    "before",
    [
        '<img src="/i/sale.png">',
        '<img src="/i/@.png" width="24" height="24">',
        '<span class="productBadge"><img src="/i/@.png"></span>',
        '<img class="product-image--secondary" src="/i/@.jpg">',
        '<img src="/brands/@.jpg">',
        '<img src="/i/@.svg">',
    ],
)
def test_the_product_is_chosen_over_what_else_a_card_shows(before):
    assert photo_numbers(cards_with(before + PHOTO)) == list(range(6))


@pytest.mark.parametrize(
    "images",
    [
        '<img src="/wp-content/woocommerce-placeholder-300x300.png">',
        f'<img src="{BLANK}"><img class="swatch" src="/i/red-@.jpg">',
        f'<img src="{BLANK}"><img src="/i/new.png">',
        '<img src="javascript:void(@)">',
    ],
)
def test_a_card_without_its_photo_gives_none(images):
    result = cards_with(images)
    assert (result.multi_product, result.products) == (True, [])


def test_an_http_photo_may_have_been_captured_by_https():
    result = cards_with('<img src="http://cdn.example/@.jpg">')
    assert result.products[0] == ["http://cdn.example/0.jpg", "https://cdn.example/0.jpg"]


@pytest.mark.parametrize("attribute", ["src", "data-src"])
def test_the_one_url_outside_a_srcset_outlasts_its_many_sizes(attribute):
    sizes = ", ".join(f"/@.jpg?w={width} {width}w" for width in range(200, 1700, 25))
    urls = cards_with(f'<img srcset="{sizes}" {attribute}="/@.jpg?w=4000">').products[0]
    assert (len(urls), urls[0], urls[-1]) == (24, f"{SHOP}/0.jpg?w=400", f"{SHOP}/0.jpg?w=4000")


def test_a_src_that_noscript_repeats_is_no_placeholder_and_shares_its_alt_text():
    image = '<img src="/master/@.jpg" srcset="/%s/small-@.jpg 400w" alt="%s">'
    result = cards_with(image % ("a", "") + f"<noscript>{image % ('b', 'Mug @')}</noscript>")
    paths = ["/a/small-0.jpg", "/b/small-0.jpg", "/master/0.jpg"]
    assert result.products[0] == result.alt_images[0].urls == [SHOP + path for path in paths]
    assert result.alt_images[0].alt == "Mug 0"


def test_base_href_applies():
    result = cards_with('<img src="i/@.jpg">', head='<base href="//cdn.example/shop/">')
    assert result.products[0] == ["https://cdn.example/shop/i/0.jpg"]


def test_a_listing_gives_the_alt_text_of_its_products_only():
    result = cards_with(PHOTO + '<img src="/i/back-@.jpg" alt="Back">')
    assert [(image.urls, image.alt) for image in result.alt_images] == [
        ([f"{SHOP}/i/photo-{n}.jpg"], f"Stoneware mug {n}") for n in range(6)
    ]


def test_a_product_page_gives_its_gallery_each_photo_once():
    markup = page(
        '<div class="hero-banner"><img src="/i/summer.jpg" alt="Summer sale"></div>'
        '<img src="/i/wide.jpg" width="1600" height="200" alt="Free shipping">'
        '<div class="product-slideshow">'
        '<img src="/i/a_800x.jpg" alt="Tall mug"><img src="/i/b.jpg" alt="Its  base">'
        '<img src="/i/c.jpg" alt=" "><img src="/i/a_100x.jpg" alt="Tall mug"></div>'
        '<h1>Tall mug</h1><p>$24</p><img class="swatch" src="/i/red.jpg" alt="Red">'
        '<img src="/i/truck.png" width="32" alt="Delivery"><button>Add to cart</button>'
    )
    assert [image.alt for image in read(markup).alt_images] == ["Tall mug", "Its  base"]
    assert len(read(markup, max_alt_images=1).alt_images) == 1


@given(
    st.dictionaries(
        st.sampled_from(["src", "srcset", "style", "data-src", "data-image", ":src"]),
        st.lists(st.sampled_from([*" ,/\\\"'(){}[]:?#%\n\0é", "a.jpg", "url(", "http:", "9w"])).map(
            "".join
        ),
    )
)
def test_any_attributes_give_a_few_absolute_urls(attributes):
    picked, plain, loose = sources_of(attributes)
    urls = best_first(picked + plain + loose, Base(f"{SHOP}/a/b"), 3)
    assert len(set(urls)) == len(urls) <= 3
    assert all(url.startswith(("http://", "https://")) and url.isprintable() for url in urls)
