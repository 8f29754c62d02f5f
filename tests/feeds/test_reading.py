"""From a feed's file to its pages, in every format and as people save them."""

import csv
import gzip
import io
import json
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings import Settings
from imgsum.sources.feeds.sorting import balanced
from tests.support.feeds import read_feed
from tests.support.servers import Server, reply

ROWS = [
    {
        "title": name,
        "link": f"https://alder.example/p/{number}",
        "image_link": f"https://alder.example/{number}.jpg",
        "product_type": "Home > Shoes > Boots",
        "brand": "Alder",
        "price": price,
        "description": 'Soft, warm and "dry"',
    }
    for number, (name, price) in enumerate([("Café Boots", "1299.50 EUR"), ("Red Boots", "9 EUR")])
]


def table(rows=ROWS, separator=",", header=str):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerows([list(map(header, rows[0])), *(row.values() for row in rows)])
    return text.getvalue()


def merchant(rows=ROWS, item="item", around="<rss {}><channel><title>A</title>{}</channel></rss>"):
    cells = ("".join(f"<g:{k}>{escape(v)}</g:{k}>" for k, v in row.items()) for row in rows)
    items = "".join(f"<{item}>{row}</{item}>" for row in cells)
    return around.format('xmlns:g="http://base.google.com/ns/1.0"', items)


def parquet(rows=ROWS):
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), data)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **sections):
        path = tmp_path / "products.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_feed(path, **sections)

    return read


def row(**cells):
    return {"title": "Red Boots", "image": "a.jpg"} | cells


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


FILES = {
    "csv": table(),
    "tsv": table(separator="\t"),
    "semicolons": table(separator=";").replace("1299.50", "1.299,50"),
    "bars": table(separator="|"),
    "header words": table(header=lambda name: f" {name.replace('_', ' ').upper()} "),
    "title and empty rows": "sep=,\nOur products, 2026\n,,\n" + table() + ",,,\n\n",
    "old line ends": table().replace("\r\n", "\r"),
    "bom": table().encode("utf-8-sig"),
    "utf-16": table(separator="\t").encode("utf-16"),
    "windows-1252": table().encode("cp1252"),
    "windows-1252, late": table().replace("\r\n", "\n" * 70_000, 1).encode("cp1252"),
    "gzip": gzip.compress(table().encode()),
    "json lines": lines(*ROWS),
    "json list": json.dumps(ROWS, indent=1).encode("utf-16"),
    "json pages": "".join(json.dumps({"products": [one]}) for one in ROWS),
    "json with a name": json.dumps({"name": "Alder", "products": ROWS}),
    "json, nested": json.dumps({"data": {"products": ROWS}}, indent=1),
    "json, any key": json.dumps({"tags": [{"a": 1}], "catalog": ROWS}, indent=1),
    "json lines with lists": lines(*(one | {"items": [{"a": 1}]} for one in ROWS)),
    "parquet": parquet(),
    "rss after a blank line": f'\n<?xml version="1.0"?>{merchant()}',
    "rss": merchant(),
    "latin-1 rss": f'<?xml version="1.0" encoding="ISO-8859-1"?>{merchant()}'.encode("latin-1"),
    "atom": merchant(
        item="entry", around='<feed xmlns="http://www.w3.org/2005/Atom" {}>{}</feed>'
    ).encode("utf-16"),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_pages(read, form):
    found = read(FILES[form])
    assert (found.rows, found.bad_rows) == (2, [])
    first, (listing,) = found.products[0], found.listings
    assert (first.url, first.name, first.brand) == (ROWS[0]["link"], "Café Boots", "Alder")
    assert (first.price, first.currency, first.category) == (1299.5, "EUR", "Shoes > Boots")
    assert (first.description, first.language) == ('Soft, warm and "dry"', "en")
    assert (listing.title, listing.product_prices) == ("Boots", [1299.5, 9])
    assert listing.products == [[one["image_link"]] for one in ROWS]
    assert listing.evidence.brands == first.evidence.brands == ["Alder"]


SHOPIFY_CSV = """Handle,Title,Body (HTML),Vendor,Type,Variant Price,Image Src,Variant Image
boot,Red Boots,<p>W<b>arm</b></p><p>Dry</p><script>x</script>,Alder,Boots,20.00,//c.example/1.jpg,
hat,Wool Hat,,Alder,Hats,5.00,https://c.example/4.jpg,
boot,,,,,25.00,https://c.example/2.jpg,https://c.example/1.jpg
boot,,,,,,https://c.example/3.jpg,
"""
SHOPIFY_JSON = {
    "title": "Red Boots",
    "handle": "boot",
    "body_html": "<p>Warm</p><p>Dry</p>",
    "vendor": "Alder",
    "product_type": "Boots",
    "variants": [{"title": "S", "price": "20.00"}, {"title": "M", "price": "25.00"}],
    "images": [{"id": n, "src": f"https://c.example/{n}.jpg"} for n in (1, 2, 3)],
}
WOOCOMMERCE_CSV = r"""ID,Type,SKU,Name,Description,Regular price,Categories,Images,Parent
4,variation,,Red Boots - S,,20,,https://c.example/3.jpg,{parent}
5,variable,{sku},Red Boots,Warm\nDry,,Boots,"https://c.example/1.jpg, https://c.example/2.jpg",
6,"variation, virtual",b-m,Red Boots - M,,25,,,{parent}
7,variable,,Wool Hat,,5,Hats,https://c.example/4.jpg,
"""
VARIANTS = [
    {
        "title": name,
        "item_group_id": "7",
        "description": "&lt;p&gt;Warm&lt;/p&gt;Dry",
        "product_type": "Boots",
        "price": "20 USD",
        "image_link": "https://c.example/1.jpg",
        "additional_image_link": f"https://c.example/{n}.jpg",
    }
    for n, name in ((2, "Red Boots"), (3, "Red Boots, large"))
]


@pytest.mark.parametrize(
    "content",
    [
        SHOPIFY_CSV,
        json.dumps({"products": [SHOPIFY_JSON]}),
        json.dumps(SHOPIFY_JSON, indent=1),
        merchant(VARIANTS),
        WOOCOMMERCE_CSV.format(sku="b", parent="b"),
        WOOCOMMERCE_CSV.format(sku="", parent="id:5"),
    ],
)
def test_variants_and_further_photos_are_one_product(read, content):
    found = read(content)
    (boots,) = [page for page in found.products if "Boots" in page.name]
    assert boots.gallery == [[f"https://c.example/{n}.jpg"] for n in (1, 2, 3)]
    assert (boots.name, boots.description, boots.price) == ("Red Boots", "Warm Dry", 20)
    assert (boots.category, found.bad_rows) == ("Boots", [])


@pytest.mark.parametrize(
    "ids", [{"id": "1.2E+12"}, {"item_group_id": "1,2E+12"}, {"parent_id": 0}, {"handle": "NULL"}]
)
def test_an_id_that_is_rounded_or_a_placeholder_joins_no_products(read, ids):
    found = read(lines(row(**ids), row(**ids, title="Wool Hat", image="b.jpg")))
    assert [len(page.gallery) for page in found.products] == [1, 1]


@pytest.mark.parametrize(
    "columns", ["main_image image_1 image_2", "photo image_2 image_10", "image_1 images image_2"]
)
def test_the_main_photo_comes_first(read, columns):
    cells = {column: f"{column}.jpg" for column in columns.split()}
    (page,) = read(lines({"title": "Hat"} | cells)).products
    assert [url.rpartition("/")[2] for (url,) in page.gallery] == list(cells.values())


def test_stray_quotes_in_a_tsv_give_no_product_the_photo_of_another(read):
    found = read('title\timage\n"Best boots\ta.jpg\nPan 12"\tb.jpg\n')
    assert [(page.name, page.gallery[0][0][-5:]) for page in found.products] == [
        ('Pan 12"', "b.jpg")
    ]
    assert [reason for reason, _ in found.bad_rows] == ["record_unreadable"]


def test_remarks_around_json_lines_are_counted(read):
    found = read(f"```json\n// Our products\n{lines(*ROWS)}\n```")
    assert (len(found.products), len(found.bad_rows)) == (2, 3)


@pytest.mark.parametrize(
    ("cells", "category"),
    [
        ({"category": "Home / Shoes / Boots"}, "Shoes > Boots"),
        ({"category": "Default Category/Men/Tops"}, "Men > Tops"),
        ({"category": "Hats/Caps"}, "Hats/Caps"),
        ({"category": "Food, Drinks &amp; More &gt; Tea"}, "Food, Drinks & More > Tea"),
        ({"Type": "simple", "Categories": "Shoes, Shoes > Boots, Sale"}, "Shoes > Boots"),
        ({"Type": "simple", "Categories": "Uncategorized"}, None),
        ({"category": "187", "google_product_category": "187 - Shoes"}, "Shoes"),
        ({"google_product_category": 187}, "187"),
    ],
)
def test_categories(read, cells, category):
    assert read(lines(row(**cells))).products[0].category == category


@pytest.mark.parametrize(
    ("prices", "currency", "expected"),
    [
        (["12,5", "1.299"], "eur", [(12.5, "EUR"), (1299, "EUR")]),
        (["12.5", "1.299"], "", [(12.5, None), (1.299, None)]),
        (["1.299", "1,299"], "", [(None, None), (None, None)]),
        (["129.000"], "VND", [(129_000, "VND")]),
        (["€5", "$5", 1.125], "", [(5, "EUR"), (5, None), (1.125, None)]),
        (["1.2995E+03", "n/a", "-3", "0"], "€", [(1299.5, "EUR"), *[(None, None)] * 3]),
    ],
)
def test_prices(read, prices, currency, expected):
    rows = (row(title=f"Hat {n}", price=p, currency=currency) for n, p in enumerate(prices))
    assert [(page.price, page.currency) for page in read(lines(*rows)).products] == expected


@pytest.mark.parametrize(
    ("cell", "urls"),
    [
        ("a b.jpg, sub\\c.PNG|d.jpg", ["a%20b.jpg", "sub/c.PNG", "d.jpg"]),
        ("['a.jpg', 'b.jpg']", ["a.jpg", "b.jpg"]),
        ("http://c.example/w_9,h_9/a http://c.example/b", ["w_9,h_9/a", "b"]),
    ],
)
def test_a_cell_may_list_photos(read, cell, urls):
    (page,) = read(lines(row(image=cell))).products
    assert [url.split("/", 3)[3] for (url,) in page.gallery] == urls


def test_bad_rows_are_counted_and_spoil_no_others(read):
    found = read(
        'title,image,link\n,a.jpg\nHat,\n"Cap,b.jpg\nMug,c.jpg,javascript:alert(1)\n'
        "Red, Boots,d.jpg,x\nPan,data:image/png;base64\n"
    )
    assert [(page.name, page.url[:7]) for page in found.products] == [("Mug", "feed://")]
    assert sorted((detail[:6], reason) for reason, detail in found.bad_rows) == [
        ("line 2", "no_name"),
        ("line 3", "no_photo"),
        ("line 4", "record_unreadable"),
        ("line 6", "record_unreadable"),
        ("line 7", "no_photo"),
    ]
    found = read(lines(row(), [1], row(title="Hat \ud800")) + "\n{oops\n" + "[" * 5000)
    assert (found.rows, len(found.products)) == (5, 2)


MANY = [row(title=f"Hat {n}", image=f"{n * 7919 % 1009}.jpg") for n in range(60)]


@pytest.mark.parametrize(
    "whole",
    [merchant(MANY).encode(), json.dumps(MANY).encode(), gzip.compress(table(MANY).encode())],
    ids=["xml", "json", "gzip"],
)
def test_a_file_that_is_cut_short_gives_its_first_rows(read, whole):
    found = read(whole[: len(whole) * 3 // 4])
    assert 20 < len(found.products) < 60
    assert "file_damaged" in dict(found.bad_rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Artikel;Bild;Preis\nHut;a.jpg;3\n",
            "for the name: set feed.columns.name .* Bild, Preis$",
        ),
        (lines({"title": "Hat", "pic": {"big": "a.jpg"}}), "for the photos: .*: title, pic.big$"),
        (",Artikel,Bild\n0,Hut,a.jpg\n", "It has: Artikel, Bild$"),
        ("Liste;;;\n;Artikel;;Bild\n0;Hut;x;a.jpg\n1;Hut;x;b.jpg\n", "It has: Artikel, Bild$"),
        ("", "holds no products"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF", "as text"),
        ("<html><body></body></html>", "a web page"),
        ("<!doctype html><title>Sign in", "a web page"),
        (f"```json\n{json.dumps(ROWS)}\n```", "a comment or a code fence"),
        (f"/* Our\nproducts */\n{json.dumps({'products': ROWS})}", "a comment or a code fence"),
        (repr(row()), "line 1 is no JSON"),
        (json.dumps({"katalog": [{"Artikel": "Hut"}]}), "It has: Artikel$"),
        (
            lines(*[{"Artikel": "Hut", "Bild": [{"src": "a.jpg"}]}] * 2),
            "It has: Artikel, Bild.src$",
        ),
        (b"PAR1 and no more", "holds no products: the rest cannot be read"),
        ('<!DOCTYPE rss [<!ENTITY a "b">]><rss>&a;</rss>', "entities, which are not expanded"),
        ('<!DOCTYPE rss [<!ENTITY a SYSTEM "own.txt">]><rss>&a;</rss>', "entities, which are not"),
    ],
)
def test_a_file_that_cannot_be_used_gets_one_line(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_settings_name_columns_and_the_encoding(read):
    content = "Прайс\nТовар;Фото;Ещё;title\nШапка;a.jpg;b.jpg;x\n".encode("cp1251")
    columns = {"name": "товар", "photos": ["Ещё", "Фото"]}
    feed = {"columns": columns, "encoding": "cp1251", "language": "RU"}
    (page,) = read(content, feed=feed, languages="ru").products
    assert (page.name, page.language, page.gallery[0][0][-5:]) == ("Шапка", "ru", "b.jpg")
    with pytest.raises(UsageError, match=r"no column 'Marke', .* It has: title, image$"):
        read(lines(row()), feed={"columns": {"brand": "Marke"}})


def test_languages_are_told_for_a_shop_or_stated_for_a_row(read):
    prose = "Diese warmen Stiefel werden in unserer Werkstatt von Hand aus weichem Leder genäht."
    content = lines(row(title="Rote Stiefel", description=prose), row(language="en-GB"))
    found = read(content)
    assert [page.name for page in found.products] == ["Red Boots"]
    assert [(page.language, page.drop_reason) for page in found.others] == [("de", "not_english")]
    assert [page.language for page in read(content, languages="all").products] == ["en", "de"]


def test_a_language_may_be_named_and_an_unknown_one_is_counted(read):
    stated = [
        "Deutsch",
        "GERMAN",
        "ger",
        "Français (Canada)",
        "日本語",
        "English",
        "NULL",
        "Elvish",
    ]
    content = lines(*(row(title=f"Boots {n}", language=cell) for n, cell in enumerate(stated)))
    found = read(content, languages="all")
    assert [page.language for page in found.products] == ["de", "de", "de", "fr", "ja", "en", "en"]
    ((reason, detail),) = found.bad_rows
    assert reason == "record_unreadable" and "'Elvish': set feed.language" in detail
    assert read(content, languages="all", feed={"language": "it"}).products[-1].language == "it"


def test_variants_join_the_row_before_them_that_has_a_link_or_a_language(read):
    content = """item_group_id,title,link,language,image
        1,A,https://a.example/1,de,a1.jpg
        1,,,,a2.jpg
        1,B,https://b.example/1,,b1.jpg
        1,C,https://b.example/fr/1,fr,c1.jpg
        1,,,,b2.jpg
        1,,,fr,c2.jpg
        1,,https://a.example/1?size=9,,a3.jpg"""
    found = read(content, languages="all")
    photos = [[url[-6:-4] for (url,) in page.gallery] for page in found.products]
    assert photos == [["a1", "a2", "a3"], ["b1", "b2"], ["c1", "c2"]]
    assert [page.language for page in found.products] == ["de", "en", "fr"]


def test_a_large_category_is_cut_evenly_wherever_its_rows_are(read):
    kinds = ["Boots", "Hats", "BOOTS"] * 700
    found = read(table([row(image=f"{n}.jpg", category=kind) for n, kind in enumerate(kinds)]))
    sizes = sorted((page.title.lower(), len(page.products)) for page in found.listings)
    assert set(sizes) == {(kind, size) for kind in ("boots", "hats") for size in (63, 64)}
    assert len({url for page in found.listings for (url,) in page.products}) == 2100
    assert len({page.id for page in found.products + found.listings}) == 2100 + 22 + 11


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(1, 500), st.integers(1, 30), st.integers(0, 40))
def test_no_piece_of_a_category_is_too_small(count, least, more):
    limits = {"min_images": least, "max_images": least + more}
    sizes = balanced(count, Settings(groups=limits))
    assert sum(sizes) == count and min(sizes) >= min(count, least)
    assert more < least or max(sizes) <= least + more


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.text(' ,;"\n<>&/\\.:aé\0', max_size=9), min_size=5, max_size=5), max_size=5
    )
)
def test_any_cells_are_counted(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("cells") / "a.csv"
    names = "title", "image", "category", "price", "link"
    rows = [["Hat", "a.jpg", "", "", ""], *(cells for cells in rows if "".join(cells).strip())]
    path.write_text(table([dict(zip(names, cells, strict=True)) for cells in rows]))
    found = read_feed(path, languages="all")
    assert found.rows == len(rows) and not found.others
    assert {reason for reason, _ in found.bad_rows} <= {"no_name", "no_photo"}


def test_only_one_shops_feed_is_split_by_category(read):
    def keys(*hosts):
        rows = (row(link=f"{h}.example/{n}", category="Boots") for n, h in enumerate(hosts))
        return {(page.url.split("/")[2], page.step_columns) for page in read(lines(*rows)).listings}

    assert keys("a", "b") == {("a.example", None), ("b.example", None)}
    assert keys(*"a" * 9, "b") == {("a.example", '{"split_key": "boots"}'), ("b.example", None)}


def test_a_shops_own_products_json_links_to_the_shop():
    path = "/products.json?limit=250"
    with Server({path: reply(json.dumps({"products": [SHOPIFY_JSON]}).encode())}) as server:
        (page,) = read_feed(server.url(path)).products
    assert page.url == server.url("/products/boot")


def test_a_password_in_a_link_or_a_photos_url_is_not_kept(read):
    shop = "https://staff:secret@alder.example"
    found = read(lines(row(link=f"{shop}/p", image=f"{shop}/a.jpg", category="Boots")))
    assert found.products[0].gallery == [["https://alder.example/a.jpg"]]
    assert "secret" not in repr(found)


def test_a_remote_feed_names_no_local_file(tmp_path):
    names = [str(tmp_path / "a.jpg"), (tmp_path / "a.jpg").as_uri(), "a.jpg", "//c.example/a.jpg"]
    content = lines(*(row(image=name) for name in names)).encode()
    with Server({"/f?key=secret": reply(content)}) as server:
        found = read_feed(server.url("/f?key=secret"))
    assert [reason for reason, _ in found.bad_rows] == ["local_file_refused"] * 3
    assert [page.gallery for page in found.products] == [[["https://c.example/a.jpg"]]]
    assert "secret" not in repr(found)
