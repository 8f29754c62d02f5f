import json

import pytest

from imgsum.schemas.drops import Drop
from tests.extract.shops import (
    BLANK,
    HEADER,
    PLAIN_CARD,
    PLATFORMS,
    SORT,
    listing,
    others,
    page,
    photo_numbers,
    read,
    repeat,
)
from tests.extract.themes import THEMES

SHOP = "https://kiln.example"
BUY_BOX = (
    '<section><div><img src="/i/tall-1.jpg" alt="Tall mug"><img src="/i/tall-2.jpg" alt="Its base">'
    '</div><div><h1>Tall mug</h1><p>$24.00</p><form action="/cart/add"><button>Add to cart</button>'
    "</form></div></section>"
)
REVIEWS = (
    '<div><label>Sort by</label><select><option>Newest</option></select><div class="pagination">'
    "1 2 3</div></div>"
)
SHOPS = PLATFORMS | THEMES
each_platform = pytest.mark.parametrize("shop", SHOPS.values(), ids=SHOPS)
each_frame = pytest.mark.parametrize("main", ["main", "div"])


def grid(shop, count):
    return shop.grid.replace("CARDS", repeat(shop.card, count))


def suggestions(shop, count):
    return shop.suggestions.replace("CARDS", others(shop.card, count))


@each_platform
@each_frame
@pytest.mark.parametrize("count", [3, 6, 24])
def test_a_listing_gives_its_own_products_in_order(shop, main, count):
    markup = page(f"<h1>Mugs</h1>{SORT}{grid(shop, count)}{suggestions(shop, 10)}", main=main)
    result = read(markup, SHOP + shop.listing_path)
    assert (result.english, result.shopping, result.multi_product) == (True, True, True)
    assert result.drop_reason is None
    assert photo_numbers(result) == list(range(count))


PRICED = [name for name in SHOPS if name != "tailwind without prices"]


@pytest.mark.parametrize("name", PRICED)
def test_a_priced_grid_needs_no_controls(name):
    result = read(page(f"<h1>Mugs</h1>{grid(SHOPS[name], 8)}"))
    assert photo_numbers(result) == list(range(8))


@each_platform
@each_frame
def test_a_product_page_with_suggestions_is_no_listing(shop, main):
    result = read(
        page(BUY_BOX + suggestions(shop, 12) + REVIEWS, main=main), SHOP + shop.product_path
    )
    assert (result.shopping, result.drop_reason) == (True, Drop.NOT_MULTI_PRODUCT)
    assert result.products == []


@each_platform
def test_a_product_page_with_an_unnamed_grid_is_no_listing(shop):
    result = read(page(BUY_BOX + grid(shop, 8) + REVIEWS), SHOP + shop.product_path)
    assert result.multi_product is False
    assert "own_buy_box" in result.drop_detail


@each_platform
@pytest.mark.parametrize("path", ["/", "/en-gb/", "/us/en", "/index.php?utm_source=mail"])
def test_a_home_page_is_no_listing(shop, path):
    assert read(page(f"<h2>New in</h2>{grid(shop, 8)}"), SHOP + path).multi_product is False


@pytest.mark.parametrize(
    "path", ["/?s=mug&post_type=product", "/index.php?route=product/category&path=20", "/s?k=mug"]
)
def test_a_query_can_make_the_front_path_a_listing(path):
    assert read(listing(repeat(PLAIN_CARD, 6)), SHOP + path).multi_product


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("/collections/mugs-@", "Mugs @"),
        ("/collections/mugs-@", "Mugs @ from $9"),
        ("/product-category/kitchen/mugs-@/", "Mugs @ (12)"),
        ("/c/kitchen/mugs-@", "Shop mugs @"),
    ],
)
def test_a_hub_of_categories_is_no_listing(link, words):
    tiles = repeat(f'<li><a href="{link}"><img src="/i/c@.jpg"><h3>{words}</h3></a></li>', 12)
    carousel = f'<div class="swiper"><ul>{others(PLAIN_CARD, 6)}</ul></div>'
    markup = page(f"<h1>Kitchen</h1><ul>{tiles}</ul>{carousel}")
    assert not read(markup, f"{SHOP}/c/kitchen").multi_product


@pytest.mark.parametrize(
    ("url", "seller"),
    [("https://mag.example/best-mugs", "https://store.example"), (f"{SHOP}/blogs/news/mugs", "")],
)
def test_a_ten_best_article_is_no_listing(url, seller):
    entry = (
        f'<section class="product-card"><h2>Mug @</h2><img src="/i/photo-@.jpg"><p>'
        f"{'We drank from it for a month and liked the handle. ' * 20}</p>"
        f'<a href="{seller}/dp/B@">$2@ at the store</a></section>'
    )
    markup = page(f"<h1>Best mugs</h1>{repeat(entry, 10)}", title="The 10 Best Mugs of 2025")
    assert not read(markup, url).multi_product


@pytest.mark.parametrize(
    "offer", ["$450,000 3 beds 2 baths", "$120 per night", "$90, 6 weeks long, self-paced"]
)
def test_homes_stays_and_courses_are_no_goods(offer):
    card = f'<li class="product-card"><a href="/x/@"><img src="/@.jpg">No. @</a> {offer}</li>'
    assert not read(listing(repeat(card, 9)).replace('<a href="/cart">Cart</a>', "")).shopping


@pytest.mark.parametrize(
    ("path", "card"),
    [
        (
            "/collections/mugs",
            '<a href="/products/mug-@"><img src="/cdn/shop/photo-@.jpg">Mug @</a>',
        ),
        ("/products/mugs", '<a href="/products/mugs/@"><img src="/photo-@.jpg">Mug @</a>'),
        ("/products.html", '<img src="/photo-@.jpg"><h3>Mug @</h3><a href="#">Enquire now</a>'),
    ],
)
def test_a_catalogue_needs_no_cart_and_no_prices(path, card):
    cards = repeat(f'<li class="product-item">{card}</li>', 6)
    markup = page(f"<h1>Mugs</h1><ul>{cards}</ul>").replace(HEADER, "")
    result = read(markup, SHOP + path)
    assert (photo_numbers(result), result.product_prices) == (list(range(6)), [None] * 6)


@pytest.mark.parametrize(
    ("path", "card"),
    [
        ("/products", '<a href="/products/mug-@"><img src="/photo-@.jpg">Mug @</a>'),
        ("/c/mugs", '<a href="/product/@"><picture><img src="/photo-@.jpg"></picture>Mug @</a>'),
        ("/category/mugs", '<img src="/photo-@.jpg"><h3><a href="/product/mug-@">Mug @</a></h3>'),
        ("/shop/mugs", '<a href="mug-@.html"><img src="/photo-@.jpg">Mug @</a><p>£1@.00</p>'),
        ("/shop", '<img src="/photo-@.jpg">Mug @ ₦900<a href="https://wa.me/1">Order now</a>'),
    ],
)
def test_a_hand_made_catalogue_at_a_listings_address(path, card):
    markup = page(f"<h1>Mugs</h1><ul>{repeat(f'<li>{card}</li>', 6)}</ul>").replace(HEADER, "")
    assert photo_numbers(read(markup, SHOP + path)) == list(range(6))


def test_an_article_at_a_listings_address_is_no_shop():
    story = "<h1>Glazes</h1><p>A tub of glaze costs $9, and it lasts for about a year.</p>"
    markup = page(story).replace(HEADER, '<a href="/cart">Cart</a>')
    assert read(markup, f"{SHOP}/category/glazes").shopping is False


def test_relative_links_lead_to_categories_too():
    tiles = repeat('<li><a href="collections/kind-@"><img src="/@.jpg">Kind @</a></li>', 8)
    assert "category_cards" in read(listing(tiles), f"{SHOP}/collections").scores


def test_a_class_for_the_front_page_on_every_page_means_nothing():
    markup = page(f"<ul>{repeat(PLAIN_CARD, 6)}</ul>", body_class="home")
    assert read(markup, f"{SHOP}/category/mugs").multi_product
    assert not read(markup, f"{SHOP}/welcome").multi_product


def test_a_table_of_plans_is_no_listing():
    plans = repeat('<div><img src="/i/plan-@.png"><h3>Plan @</h3><p>$@9 a month</p></div>', 5)
    assert not read(page(f"<h1>Pricing</h1><div>{plans}</div>")).multi_product


def test_a_grid_split_by_row_is_whole():
    rows = [("first odd", 0, 3), ("even", 3, 3), ("last odd", 6, 1)]
    markup = "".join(
        f'<ul class="{row} products-grid">{repeat(PLAIN_CARD, count, start)}</ul>'
        for row, start, count in rows
    )
    assert photo_numbers(read(page(f"<h1>Mugs</h1>{SORT}{markup}"))) == list(range(7))


def test_a_grid_split_by_sections_with_banners_is_whole():
    sections = "".join(
        f'<section><img src="/i/mood-{start}.jpg"><ul>{repeat(PLAIN_CARD, 4, start)}</ul></section>'
        for start in (0, 4, 8)
    )
    assert photo_numbers(read(page(f"<h1>Mugs</h1>{sections}"))) == list(range(12))


@pytest.mark.parametrize(
    ("between", "count"), [('<img src="/i/mood.jpg">', 14), ("<h2>You may also like</h2>", 8)]
)
def test_a_grid_goes_on_in_another_wrapper_unless_that_suggests(between, count):
    shop = PLATFORMS["magento luma"]
    rest = shop.grid.replace("CARDS", repeat(shop.card, 6, start=8))
    markup = page(f'<h1>Mugs</h1>{grid(shop, 8)}<div class="lazy">{between}{rest}</div>')
    assert photo_numbers(read(markup)) == list(range(count))


def test_the_heading_of_the_page_suggests_nothing():
    markup = page(f"<h1>Mugs you will love</h1><ul>{repeat(PLAIN_CARD, 6)}</ul>")
    assert photo_numbers(read(markup)) == list(range(6))


def test_a_sidebar_holds_no_whole_grid():
    markup = page('<h1>Mugs</h1><div class="sidebar-left"><ul>CARDS</ul></div>')
    assert photo_numbers(read(markup.replace("CARDS", repeat(PLAIN_CARD, 12)))) == list(range(12))
    assert not read(markup.replace("CARDS", repeat(PLAIN_CARD, 5))).multi_product


def test_filters_show_a_shop_whose_cart_is_left_to_scripts():
    markup = page(f"<h1>Mugs</h1>Sort by <button>Filters</button><ul>{repeat(PLAIN_CARD, 6)}</ul>")
    assert read(markup.replace('<a href="/cart">Cart</a>', "")).multi_product


@pytest.mark.parametrize("second", ["", ' class="mobile"'])
def test_a_grid_rendered_twice_counts_once(second):
    cards = repeat(PLAIN_CARD, 6)
    result = read(listing(cards, after=f"<ul{second}>{cards.replace('.00', '')}</ul>"))
    assert photo_numbers(result) == list(range(6))


def test_promotions_in_the_grid_are_left_out_and_sold_out_products_kept():
    promotion = '<li><a href="/pages/story"><img src="/i/story.jpg">Read our story</a></li>'
    promotion += '<li><a href="/collections/sale"><img src="/i/sale.jpg">Mugs under $20</a></li>'
    sold_out = repeat(PLAIN_CARD.replace("$1@.00", "Sold out").replace("/products", ""), 1, 3)
    cards = repeat(PLAIN_CARD, 3) + promotion + sold_out + repeat(PLAIN_CARD, 3, 4)
    assert photo_numbers(read(listing(cards))) == list(range(7))


def test_a_wrapper_named_like_a_side_part_is_still_the_content():
    content = f"<h1>Mugs</h1>{SORT}<ul>{repeat(PLAIN_CARD, 6)}</ul>"
    markup = page(f'<div class="drawer-content sidebar-left">{content}</div>', main="div")
    assert photo_numbers(read(markup)) == list(range(6))


@pytest.mark.parametrize(
    "wrapped",
    [
        f'<div class="filter-drawer">{SORT}<ul>CARDS</ul></div>',
        '<div class="collection--sidebar"><ul>CARDS</ul></div>',
        '<div class="has-sidebar menu-layout"><ul>CARDS</ul></div>',
    ],
)
def test_a_wrapper_below_the_heading_may_only_mention_a_side_part(wrapped):
    result = read(page("<h1>Mugs</h1>" + wrapped.replace("CARDS", repeat(PLAIN_CARD, 6))))
    assert photo_numbers(result) == list(range(6))


def test_variants_are_no_products_where_prices_are_left_to_scripts():
    variants = "".join(
        f'<a href="/p/mug-@-{glaze}"><img src="/i/{glaze}-@.jpg">Mug @, {glaze}</a>'
        for glaze in ("red", "blue", "teal")
    )
    card = f'<li><a href="/p/mug-@"><img src="/i/photo-@.jpg">Mug @</a><div>{variants}</div></li>'
    assert photo_numbers(read(listing(repeat(card, 12)))) == list(range(12))


def test_cards_may_use_h1():
    card = PLAIN_CARD.replace("<span>", '<h1 class="product-title">Mug</h1>Add to cart <span>')
    assert photo_numbers(read(page(f"<ul>{repeat(card, 6)}</ul>"))) == list(range(6))


def test_a_grid_streamed_in_after_the_footer_is_found():
    tiles = repeat('<a href="/c/@"><img src="/i/c@.jpg">Kind @</a>', 5)
    streamed = f'<div hidden id="S:1"><ul>{repeat(PLAIN_CARD, 12)}</ul></div></body>'
    markup = page(f"<h1>Mugs</h1>{SORT}<div>{tiles}</div>").replace("</body>", streamed)
    assert photo_numbers(read(markup)) == list(range(12))


def test_a_grid_after_a_main_element_that_closed_early_is_found():
    markup = page(f"<h1>Mugs</h1></main>{SORT}<ul>{repeat(PLAIN_CARD, 8)}</ul>")
    assert photo_numbers(read(markup)) == list(range(8))


@pytest.mark.parametrize(
    "price",
    [
        "$ 1@",
        "1@,50 €",
        "£1@",
        "USD 1@.50",
        "1@.50 AUD",
        "Rs.1@00",
        "1@9,-",
        "RM1@",
        "R 1@9",
        "1@ zł",
    ],
)
def test_currencies(price):
    result = read(listing(repeat(PLAIN_CARD.replace("$1@.00", price), 6)))
    assert "priced_cards" in result.scores


def state(count):
    products = [
        {
            "title": f"Mug {n}",
            "handle": f"mug-{n}",
            "price": 9,
            "images": [{"src": f"/photo-{n}.jpg"}],
        }
        for n in range(count)
    ]
    recommended = [product | {"images": ["/other.jpg"]} for product in products * 2]
    return json.dumps({"props": {"recommendations": recommended, "products": products}})


def item_list(count):
    elements = [
        {
            "@type": "ListItem",
            "item": {
                "@type": "Product",
                "name": f"Mug {n}",
                "url": f"{SHOP}/products/mug-{n}",
                "image": {"@type": "ImageObject", "url": f"{SHOP}/photo-{n}.jpg"},
                "offers": {"price": "9"},
            },
        }
        for n in range(count)
    ]
    return json.dumps({"@type": "ItemList", "itemListElement": elements})


each_json = pytest.mark.parametrize(
    "script",
    [
        f'<script id="__NEXT_DATA__" type="application/json">{state(6)}</script>',
        f"<script>window.__STATE__ = {state(6)};</script>",
        f'<script type="application/ld+json">{item_list(6)}</script>',
    ],
    ids=["next", "assignment", "json-ld"],
)


@each_json
def test_photos_that_only_json_holds_are_matched_to_their_cards(script):
    cards = repeat(PLAIN_CARD, 2) + repeat(PLAIN_CARD.replace("/i/photo-@.jpg", BLANK), 4, 2)
    assert photo_numbers(read(listing(cards, head=script))) == list(range(6))


@each_json
def test_a_listing_that_scripts_will_render_is_read_from_its_json(script):
    shell = f"<title>Stoneware mugs for the kitchen</title><div id=app></div>{script}"
    assert photo_numbers(read(shell, f"{SHOP}/category/mugs")) == list(range(6))
    assert not read(shell, f"{SHOP}/products/tall-mug").multi_product


def test_thresholds_move_the_decision_and_scores_explain_it():
    markup = listing(repeat(PLAIN_CARD, 6))
    scores = read(markup).scores
    assert scores["cards"] == 6
    assert read(markup, min_listing=scores["listing"]).multi_product
    assert read(markup, min_listing=scores["listing"] + 0.1).drop_reason == Drop.NOT_MULTI_PRODUCT
    assert read(markup, min_shopping=scores["shopping"] + 0.1).drop_reason == Drop.NOT_SHOPPING
    assert read(markup, min_cards=7).drop_reason == Drop.NOT_MULTI_PRODUCT
    assert photo_numbers(read(markup, max_products=4)) == [0, 1, 2, 3]


def bare(content, **options):
    """A page with no cart, menu or controls."""
    return page(content, **options).replace(HEADER, "")


NAMED_CARD = '<div><a href="mug-@.html"><img src="/photo-@.jpg"></a><b>Stoneware mug @</b></div>'
UNLINKED_CARD = '<div><img src="/photo-@.jpg"><h3 class="prod-name">Stoneware mug @</h3></div>'
GALLERY = repeat('<img src="/view-@.jpg" alt="Tall mug">', 3)
STORY = f"<p>{'We throw each one by hand and fire it twice. ' * 15}</p>"
OG_PRODUCT = '<meta property="og:type" content="product">'
ARTICLE = '<script type="application/ld+json">{"@type": "Article"}</script>'


@pytest.mark.parametrize(
    ("path", "card"),
    [
        ("/catalog/mugs.html", NAMED_CARD),
        ("/our-products.php", NAMED_CARD),
        ("/prodotti/tazze/", NAMED_CARD.replace("mug-@.html", "/tazza-@/")),
        ("/products/mugs.html", NAMED_CARD),
        ("/shop/mugs", UNLINKED_CARD),
    ],
)
def test_a_catalogue_of_photos_and_names_is_a_listing(path, card):
    result = read(bare(f"<h1>Mugs</h1><div>{repeat(card, 6)}</div>"), SHOP + path)
    assert photo_numbers(result) == list(range(6))
    assert result.product_names == [f"Stoneware mug {n}" for n in range(6)]


@pytest.mark.parametrize("path", ["/category/mugs", "/store/about", "/shop/our-team.html"])
def test_photos_and_names_alone_are_no_catalogue(path):
    markup = bare(f"<h1>Mugs</h1><div>{repeat(NAMED_CARD, 6)}</div>")
    assert read(markup, SHOP + path).shopping is False


@pytest.mark.parametrize(
    "tile",
    [
        NAMED_CARD.replace("mug @", "mugs (1@)"),
        NAMED_CARD.replace("mug-@.html", "/catalog/kind-@/"),
        NAMED_CARD.replace("mug-@.html", "../category/kind-@"),
        NAMED_CARD.replace("mug-@.html", "?cat=@"),
    ],
)
def test_the_front_of_a_catalogue_is_no_listing(tile):
    markup = page(f"<h1>Kitchen</h1><div>{repeat(tile, 6)}</div>")
    assert not read(markup, f"{SHOP}/catalog/").multi_product


def test_a_title_can_name_a_shop_that_has_no_cart():
    content = f"<h1>Mugs</h1><div>{repeat(NAMED_CARD.replace('</b>', '</b> £1@'), 6)}</div>"
    assert read(bare(content, title="Mugs | Kiln Online Store")).multi_product
    assert not read(bare(content)).shopping


@pytest.mark.parametrize(
    ("path", "head"), [("/mugs", OG_PRODUCT), ("/mugs", ARTICLE), ("/products/mugs", "")]
)
@pytest.mark.parametrize("above", ["", GALLERY, STORY], ids=["nothing", "gallery", "story"])
def test_a_grid_that_opens_the_page_outweighs_one_sign_against_it(path, head, above):
    markup = page(f"<h1>Mugs</h1>{above}<ul>{repeat(PLAIN_CARD, 6)}</ul>", head=head)
    assert bool(read(markup, SHOP + path).multi_product) == (not above)


def test_an_offer_above_a_collection_does_not_make_it_a_products_page():
    offer = f"<div>{GALLERY * 3} Jug of the week $20 <button>Add to cart</button></div>"
    markup = page(f"<h1>Mugs</h1>{offer}<ul>{repeat(PLAIN_CARD, 6)}</ul>")
    assert photo_numbers(read(markup, f"{SHOP}/collections/mugs")) == list(range(6))


def test_a_shop_with_a_cart_may_link_to_its_other_name():
    cards = repeat(PLAIN_CARD.replace('"/products', '"https://kiln-mugs.example/products'), 6)
    content = f"<h1>Mugs</h1>{STORY}<ul>{cards}</ul>"
    assert read(page(content), f"{SHOP}/category/mugs").multi_product
    assert not read(bare(content), f"{SHOP}/category/mugs").multi_product


def test_a_numbered_page_behind_index_php_is_not_the_front():
    markup = page(f"<ul>{repeat(PLAIN_CARD, 6)}</ul>")
    assert read(markup, f"{SHOP}/index.php?sectionID=81").multi_product
    for tracking in ("gclid=81abc", "utm_id=123", "affid=42", "sid=7"):
        assert not read(markup, f"{SHOP}/index.php?{tracking}").multi_product


@pytest.mark.parametrize(
    "strip",
    [
        "<div><h2>Our best sellers</h2><ol>CARDS</ol></div>",
        "<div><h2>Nejprodávanější</h2><ol>CARDS</ol></div>",
        '<div class="bestsellers"><ol>CARDS</ol></div>',
    ],
)
def test_a_longer_strip_of_best_sellers_is_not_the_grid(strip):
    strip = strip.replace("CARDS", others(PLAIN_CARD, 10))
    assert photo_numbers(read(listing(repeat(PLAIN_CARD, 6), after=strip))) == list(range(6))


def test_best_sellers_are_the_listing_where_there_is_no_other():
    markup = page(f"<h2>Best sellers</h2><ul>{repeat(PLAIN_CARD, 6)}</ul>")
    assert photo_numbers(read(markup)) == list(range(6))


def test_a_table_with_photos_and_names_in_separate_rows():
    photo = '<td><a href="detail.php?n=@"><img src="/photo-@.jpg" alt="Mug @"></a></td>'
    rows = "".join(
        f"<tr>{repeat(photo, 3, start)}</tr><tr>{repeat('<td>Mug @ $9</td>', 3, start)}</tr>"
        for start in (0, 3)
    )
    result = read(page(f"<h1>Mugs</h1><table>{rows}</table>"), f"{SHOP}/shop/mugs")
    assert photo_numbers(result) == list(range(6))
    assert result.product_names == [f"Mug {n}" for n in range(6)]


@pytest.mark.parametrize(
    "rule",
    [
        "#tile-@ { color: red; background-image: url('/i/photo-@.jpg') }",
        '@media screen { .item-@ > div::before, .x { background: url("/i/photo-@.jpg") } }',
        # Matching every part of a long selector takes exponential time, so few are matched.
        f".item-@ {'div ' * 12}{{background: url(/i/photo-@.jpg)}}",
        ".item-@ div{background:url(/i/photo-@.webp?v=1)}.item-@:hover{background:url(/b-@.jpg)}",
    ],
)
def test_photos_that_a_style_block_sets(rule):
    card = '<li class="item-@"><div id="tile-@"></div><a href="/products/mug-@">Mug @</a> $9</li>'
    rules = repeat(rule.replace("@media", "AT"), 6).replace("AT", "@media")
    broken = "#1 > > { background: url(/x.jpg) }"
    result = read(listing(repeat(card, 6), head=f"<style>{broken}{rules}</style>"))
    assert photo_numbers(result) == list(range(6))


def test_a_srcset_candidate_that_every_card_shares_is_left_out():
    sizes = 'srcset="/i/broken.jpg 600w, /i/photo-@-big.jpg 1400w" src='
    result = read(listing(repeat(PLAIN_CARD.replace("src=", sizes), 6)))
    assert photo_numbers(result) == list(range(6))
    assert [image.alt for image in result.alt_images] == result.product_names


def test_a_platforms_product_page_is_a_shop_without_a_cart():
    content = '<h1>Tall mug</h1><div class="type-product"><img src="/1.jpg" alt="Tall mug"></div>'
    result = read(bare(content, body_class="single single-product"), f"{SHOP}/shop/tall-mug/")
    assert (result.multi_product, [image.alt for image in result.alt_images]) == (
        False,
        ["Tall mug"],
    )
