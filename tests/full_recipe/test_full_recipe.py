import json
from types import SimpleNamespace

import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.extract.html.page import read_page
from imgsum.report.funnel import funnel
from imgsum.schemas.drops import Kind
from imgsum.schemas.settings.pages import PageSettings
from imgsum.storage.manifest import read_manifest
from imgsum.storage.settings_file import overridden
from imgsum.storage.shards import read_shard
from tests.export.test_export import export
from tests.support import scripted
from tests.support.crawls import (
    Crawl,
    by_url,
    drops,
    everything_in,
    listing,
    photo,
    product_page,
    rows,
)

SHOP, HELD_OUT = "https://alder.example", "https://birch.example"
BOOTS, DRESS = f"{SHOP}/products/boots", f"{SHOP}/products/maya"
NAMELESS = f"{SHOP}/products/nameless"
SPLIT = {"test_sites": ["birch.example"]}


def views(shows, seed, count=3):
    return [photo(shows, f"{seed}{n}") for n in range(count)]


def write_shops(path):
    with Crawl(path) as crawl:
        stated = {"brand": "Alder", "description": "Sewn by hand. Ask sales@alder.example."}
        boots = [*views("boots", "a", 4), None, photo("a size chart")]
        crawl.product(BOOTS, "Alder Brown Leather Boots", boots, **stated)
        crawl.product(f"{SHOP}/products/same", "Alder Brown Leather Boots", boots[:4], **stated)
        crawl.product(DRESS, "The Maya", views("dresses", "b"), category="Women > Dresses")
        crawl.product(NAMELESS, "The Olivia", views("dresses", "c"))
        crawl.product(f"{SHOP}/products/rude", "Fuck Logo", views("hats", "g"), category="Hats")
        crawl.product(f"{SHOP}/products/wrong", "Wool Hats", views("lamps", "d"))
        crawl.product(f"{SHOP}/products/unsafe", "Silk Hats", [photo("hats"), photo("explicit")])
        crawl.product(f"{SHOP}/products/bare", "Felt Hats", [None])
        noai = '<meta name="robots" content="noai">'
        crawl.product(f"{SHOP}/products/noai", "Straw Hats", views("hats", "e"), head=noai)
        crawl.product(f"{SHOP}/products/mugs", "Blue Mugs", views("mugs", "f"))
        crawl.product(f"{HELD_OUT}/products/mugs", "Blue Mugs", views("mugs", "f", 1))

        crawl.shop(f"{SHOP}/new", "rugs", title="New Arrivals", alts=[""] * 6)
        alts = ["IMG_0412.jpg", "Best Seller", "Small White Lamps", "Lamps", "Photo", "Photo"]
        crawl.shop(f"{SHOP}/lamps", "lamps", alts=alts)
        crawl.shop(f"{SHOP}/vases", "vases", alts=["Glass Vases"] * 6)
        urls = [f"{SHOP}/sale/{n}.jpg" for n in range(6)]
        crumbs = '<nav class="breadcrumb"><a>Home</a> / <a>Scarves</a> / Sale</nav><h1>Sale</h1>'
        sale = listing("scarves", urls, title="Sale").replace("<h1>Scarves</h1>", crumbs)
        crawl.page(f"{SHOP}/sale", sale)
        for url in urls:
            crawl.response(url, photo("scarves", url))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    write_shops(crawl := folder / "shops.warc")
    for recipe in ("paper", "full"):
        settings = scripted.settings(recipe=recipe, split=SPLIT)
        imgsum.build(crawl, folder / recipe, settings, workers=1)
    return SimpleNamespace(crawl=crawl, paper=folder / "paper", full=folder / "full")


def test_a_product_page_gives_a_row_with_its_views_and_offer(built):
    boots = by_url(built.full, "products")[BOOTS]
    assert boots["image_urls"] == [f"{BOOTS}/view-{n}.jpg" for n in range(4)]
    assert len(boots["images"]) == len(boots["embeddings"]) == len(boots["unsafe_scores"]) == 4
    expected = {
        "name": "Alder Brown Leather Boots",
        "caption": "brown leather boots",
        "brand": "Alder",
        "description": "Sewn by hand. Ask sales@alder.example.",
        "price": 49.0,
        "currency": "EUR",
        "language": "en",
    }
    assert {name: boots[name] for name in expected} == expected
    assert drops(built.full, "view")[f"{BOOTS}/view-4.jpg"] == "not_in_crawl"
    assert drops(built.full, "view")[f"{BOOTS}/view-5.jpg"] == "not_a_photo"


def test_it_converts_images_unless_a_flag_chooses_the_other_recipe():
    full = imgsum.Settings.model_validate({"recipe": "full", "images": {"min_side": 64}})
    assert full.images.convert and full.images.min_side == 64
    assert not overridden(full, {"recipe": "paper"}).images.convert


def test_a_name_without_goods_gives_way_to_the_category(built):
    dress = by_url(built.full, "products")[DRESS]
    assert (dress["name"], dress["caption"]) == ("The Maya", "dresses")
    other = by_url(built.full, "products")[NAMELESS]
    assert (other["caption"], other["caption_confidence"], other["fits"]) == (
        None,
        None,
        [None] * 3,
    )
    assert "(no caption)" in (built.full / "report.html").read_text()


def test_products_are_judged_as_groups_are(built):
    assert {url.rpartition("/")[2]: why for url, why in drops(built.full, "product").items()} == {
        "same": "duplicate",
        "rude": "profane",
        "wrong": "ungrounded",
        "unsafe": "unsafe",
        "bare": "too_few_images",
    }
    assert drops(built.full, "page")[f"{SHOP}/products/noai"] == "opted_out"
    assert main(["verify", str(built.full)]) == 0


def test_a_held_out_products_photo_leaves_training_in_every_table(built):
    mugs = by_url(built.full, "products")
    (held_out,) = mugs[f"{HELD_OUT}/products/mugs"]["image_sha256s"]
    training = mugs[f"{SHOP}/products/mugs"]["image_sha256s"]
    assert len(training) == 2 and held_out not in training
    pairs = [row["site"] for row in rows(built.full, "alt_text") if row["image_sha256"] == held_out]
    assert pairs == ["birch.example"]


def test_a_summary_comes_from_the_heading_or_breadcrumb_if_the_title_has_none(built):
    groups = {g["summary"]: (g["summary_source"], g["title"]) for g in rows(built.full, "groups")}
    assert groups == {
        "lamps": ("title", "Lamps"),
        "vases": ("title", "Vases"),
        "rugs": ("heading", "New Arrivals"),
        "scarves": ("breadcrumb", "Sale"),
    }


def test_a_name_is_the_caption_where_the_alt_text_is_missing_useless_or_repeated(built):
    pairs = {
        p["image_url"]: (p["caption"], p["caption_source"]) for p in rows(built.full, "alt_text")
    }
    assert pairs[f"{SHOP}/new/0.jpg"] == ("red leather rugs", "name")
    assert pairs[f"{SHOP}/lamps/0.jpg"] == ("red leather lamps", "name")
    assert pairs[f"{SHOP}/lamps/1.jpg"] == ("blue leather lamps", "name")
    assert pairs[f"{SHOP}/lamps/2.jpg"][1] == "alt"
    assert pairs[f"{SHOP}/lamps/3.jpg"] == ("black leather lamps", "name")
    assert pairs[f"{SHOP}/vases/0.jpg"] == ("red leather vases", "name")
    assert pairs[f"{BOOTS}/view-0.jpg"] == ("brown leather boots", "name")


def test_the_papers_recipe_adds_none_of_it_and_says_what_it_leaves(built):
    manifest = read_manifest(str(built.paper))
    assert not (built.paper / "products").exists() and Kind.PRODUCT not in manifest.counts
    assert {group["summary"] for group in rows(built.paper, "groups")} == {"lamps", "vases"}
    assert {pair["caption_source"] for pair in rows(built.paper, "alt_text")} == {"alt"}
    assert by_url(built.paper, "pages")[BOOTS]["name"] == "Alder Brown Leather Boots"
    closing = funnel(manifest).splitlines()[-1]
    assert closing.startswith("--recipe full would add roughly 1 group, ") and "products" in closing
    assert "--recipe" not in funnel(read_manifest(str(built.full)))


@pytest.mark.parametrize("form", ["tfrecord", "webdataset", "chat"])
def test_every_format_holds_the_products(built, tmp_path, form):
    out = export(built.full, "--format", form, tmp_path / form)
    shards = [shard for shard in read_manifest(str(out)).shards if shard.table == "products"]
    stored = {row["url"]: row for shard in shards for row in read_shard(str(out), shard, ())}
    original = by_url(built.full, "products")
    if form == "chat":
        del original[NAMELESS]
    assert stored.keys() == original.keys()
    for name in ("id", "name", "caption", "brand", "category", "price", "image_sha256s"):
        assert [stored[url][name] for url in original] == [row[name] for row in original.values()]
    assert stored[BOOTS]["images"] == [image["bytes"] for image in original[BOOTS]["images"]]
    assert stored[BOOTS]["description"] == "Sewn by hand. Ask [e-mail]."
    if form == "chat":
        assert by_url(out, "products")[DRESS]["messages"][1]["content"][0]["text"] == "dresses"
    if form != "tfrecord":
        import datasets

        loaded = datasets.load_dataset(str(out), "products", cache_dir=tmp_path / "cache")
        assert loaded.num_rows == {"train": len(original) - 1, "test": 1}


def test_an_export_filters_and_removes_products_without_a_trace(built, tmp_path):
    (block := tmp_path / "block.txt").write_text(f"{DRESS}\n{BOOTS}/view-1.jpg")
    flags = "--block", block, "--keep-products", "len(image_urls) > 1"
    out = export(built.full, built.paper, *flags, tmp_path / "out")
    counts = {url: len(row["images"]) for url, row in by_url(out, "products").items()}
    assert counts == {BOOTS: 3, NAMELESS: 3, f"{SHOP}/products/mugs": 2}
    stored = everything_in(out)
    for gone in ("/products/maya", "The Maya", "boots/view-1.jpg", "sales@alder.example"):
        assert gone not in stored
    assert "products-shards" in json.dumps(json.loads((out / "croissant.json").read_text()))


def test_explain_tells_what_became_of_a_product_and_of_a_view(built, capsys):
    assert main(["explain", str(built.full), f"{SHOP}/products/wrong"]) == 0
    assert "product   dropped, ungrounded" in capsys.readouterr().out
    assert main(["explain", str(built.full), f"{BOOTS}/view-2.jpg"]) == 0
    printed = capsys.readouterr().out
    assert "as view   kept" in printed and '"brown leather boots", 4 photos' in printed


def test_a_sites_slogan_is_no_products_description(tmp_path):
    slogan = '<meta name="description" content="Alder, the best shop in town since 1990.">'
    with Crawl(tmp_path / "shop.warc") as crawl:
        for goods in ("boots", "hats", "mugs"):
            crawl.product(f"{SHOP}/products/{goods}", f"Red {goods}", [None], head=slogan)
        own = slogan.replace("Alder, the best shop in town", "Lamps that we have made")
        crawl.product(f"{SHOP}/products/lamps", "Red Lamps", [None], head=own)
    imgsum.scan(crawl.path, tmp_path / "out", scripted.settings(), workers=1)
    descriptions = {page["description"] for page in rows(tmp_path / "out", "pages")}
    assert descriptions == {None, "Lamps that we have made since 1990."}


def test_a_related_product_that_alone_is_declared_lends_nothing():
    markup = product_page(
        "Red Boots", ["/a.jpg"], brand="Birch", description="A fine felt hat. " * 3
    )
    markup = markup.replace('"name": "Red Boots"', '"name": "Felt Hat"')
    page = read_page(BOOTS, markup.encode(), [], PageSettings())
    assert (page.name, page.brand, page.description) == ("Red Boots", None, None)


class Branded(imgsum.PageStep):
    columns = {"brand": int}

    def process(self, page):
        return {"brand": 7}


def test_a_page_steps_column_does_not_replace_a_products_own_and_sites_are_capped(built, tmp_path):
    settings = scripted.settings(recipe="full", sites={"max_groups": 2})
    imgsum.build(built.crawl, tmp_path, settings, workers=1, steps=[Branded()])
    assert {product["brand"] for product in rows(tmp_path, "products")} <= {"Alder", None}
    assert "site_cap" in drops(tmp_path, "product").values()
    assert {group["brand"] for group in rows(tmp_path, "groups")} == {7}
