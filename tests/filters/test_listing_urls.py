import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.listing_urls import likely_listings


def chosen(*paths, host="www.alder.example"):
    return [paths[place] for place in likely_listings([f"https://{host}{p}" for p in paths])]


def test_a_shop_in_another_language_is_read_by_its_paths():
    listings = ["/produkt-kategorie/lampen/", "/kategorie/leuchten", "/produkte/"]
    others = ["/produkt/lampe-luna/", "/warenkorb", "/impressum", "/ratgeber/licht", "/"]
    assert chosen(*listings, *others) == listings
    assert chosen("/kategorie/reisen", "/mein-sommer") == []


@pytest.mark.parametrize(
    "path",
    [
        "/collections/harbour",
        "/en-au/collections/harbour?page=2",
        "/product-category/harbour/page/3/",
        "/index.php?route=product/category&path=20",
        "/index.php?main_page=index&cPath=4",
        "/catalog/category/view/id/12/",
        "/shop/",
        "/c/kitchen/kettles",
        "/kettles-c-12.html",
        "/14-electric-kettles",
        "/harbour/_/N-1z0xcmq",
        "/products/electric-kettles",
        "/kitchen/electric-kettles.html",
    ],
)
def test_a_url_that_shows_a_listing_by_itself(path):
    assert chosen(path) == [path]


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/?p=120",
        "/collections",
        "/collections/harbour/products/tall-kettle",
        "/product/tall-kettle/",
        "/index.php?main_page=product_info&cPath=4&products_id=9",
        "/tall-kettle-p-1200.html",
        "/product-category/harbour/feed/",
        "/blog/category/kettles",
        "/2024/05/kettles/",
        "/best-electric-kettles",
        "/12-easy-picnic-lunches/",
        "/quiet-electric-kettles-4170233",
        "/products/alder-trail-boots",
        "/p/tall-kettle/_/N-1z0xcmq",
        "/category/opinion/",
        "/cart",
    ],
)
def test_a_url_that_does_not(path):
    assert chosen(path) == []


def test_the_sites_other_urls_decide_a_doubtful_one():
    products = ["/product/a1", "/product/a2"]
    marked = [f"/product-category/{name}" for name in "xyz"]
    assert chosen("/category/harbour", "/about") == []
    assert chosen("/category/harbour", *products) == ["/category/harbour"]
    assert chosen("/category/harbour", *products, *marked) == marked
    assert chosen("/harbour", "/cart") == []
    assert chosen("/copper-kettles-large") == []
    assert chosen("/copper-kettles-large", "/cart") == ["/copper-kettles-large"]
    assert chosen("/harbour", "/harbour/the-tall-one", "/cart") == ["/harbour"]
    assert chosen("/kettles", *(f"/essay-{n}" for n in range(30))) == []
    assert chosen("/collections/maps", host="library.state.edu") == []


def test_a_magazine_with_a_few_things_for_sale_is_no_shop():
    sections = ["/category/kitchen-knives", "/garden-tools", "/collections/mugs"]
    for_sale = [f"/products/mug-{n}" for n in range(5)]
    articles = [f"/how-to-cook-dish-{n}" for n in range(60)]
    assert chosen(*sections, *for_sale * 6) == sections
    assert chosen(*sections, *for_sale, *articles) == ["/collections/mugs"]


def test_one_url_of_each_page_of_a_listing():
    first, second = "/collections/tea", "/collections/tea?page=2"
    views = ["/", "?page=1", "?sort_by=price", "?filter.v.colour=red&utm_source=x"]
    others = [*(first + view for view in views), f"/en-gb{first}", f"{second}&sort_by=title"]
    assert chosen(*others, first, second) == [first, second]
    assert chosen(f"{first}?sort_by=title-descending", f"{first}?sort_by=a") == [
        f"{first}?sort_by=a"
    ]
    scripts = ["/index.php?cPath=1", "/index.php?cPath=2", "/shop?kind=tea", "/shop?kind=pots"]
    assert chosen(*scripts, "/index.php?sort=2a&cPath=1&osCsid=f00") == scripts


@given(st.lists(st.lists(st.sampled_from([*"/?&=;#.-p1é\n", "page", "collections", "shop"]))))
def test_any_urls_give_places_among_them(pieces):
    urls = [start + "".join(some) for some in pieces for start in ("http://a.example/", "")]
    places = likely_listings(urls)
    assert places == sorted(set(places)) and set(places) <= set(range(len(urls)))


def products(*paths):
    urls = [f"https://www.alder.example{path}" for path in paths]
    places = set(likely_listings(urls, with_products=True)) - set(likely_listings(urls))
    return [paths[place] for place in sorted(places)]


def test_a_product_page_is_chosen_once():
    again = ["/collections/pots/products/luna", "/en-gb/products/luna", "/products/luna?variant=2"]
    others = ["/", "/cart", "/collections/pots", "/pages/about", "/blogs/news/luna"]
    assert products("/products/luna", *again, *others) == ["/products/luna"]


def test_products_that_a_script_serves_are_told_apart_by_their_ids():
    own = [f"/index.php?main_page=product_info&products_id={n}" for n in (8, 9)]
    assert products(*own, f"{own[0]}&cPath=4", "/index.php?main_page=index&cPath=4") == own


def test_a_shop_without_a_pattern_for_products_gives_the_pages_that_name_goods():
    listings = [f"/product-category/line-{n}/" for n in range(3)]
    assert products(*listings, "/luna-copper-kettle/", "/imprint/") == ["/luna-copper-kettle/"]


def test_a_blog_with_a_products_page_gives_none():
    posts = [f"/blog/what-we-learned-{n}" for n in range(40)]
    assert products(*posts, "/products/luna") == []
    assert products(*(f"/p/notes-from-week-{n}" for n in range(40))) == []
