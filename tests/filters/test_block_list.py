"""Entries match as people write them, and no more than they mean."""

import pytest

from imgsum.filters.block_list import BlockList, parse_block_list
from imgsum.filters.hashed_names import name_of
from imgsum.schemas.removals import Removal

BOOTS = "https://ash.example/c/boots"
SHA256 = "ab" * 32


def blocks(line, url, *hashes):
    return BlockList(dict.fromkeys(parse_block_list(line, ""), Removal())).names(url, *hashes)


@pytest.mark.parametrize(
    "line",
    [
        f"{BOOTS}/",
        "WWW.Ash.example/c/Boots",
        f"{BOOTS}?utm_source=mail&fbclid=1&ref=home#top",
        f"{BOOTS}/page/2/?orderby=price",
        f"<{BOOTS}>",
        f"{BOOTS}/index.html?ref=shop_home_1",
        f"{BOOTS}?ref=spring2026",
        f"{BOOTS}.",
        f"{BOOTS}?gad_source=1&msclkid=2&_hsmi=3&hsa_cam=4&_pos=1&_ss=r&igsh=5&pk_campaign=6",
        *(
            BOOTS + c
            for c in [" # Ann, at https://x.example/", "#asked", "  asked in May", " // why"]
        ),
        *(BOOTS + c for c in [",asked in May", "; ticket 12", "\tann@mail.example", " (takedown)"]),
        f'"{BOOTS}","asked, twice"',
        "https://ash.example/c/*",
    ],
)
def test_a_listing_goes_with_its_sortings_and_nothing_else(line):
    for end in ["", "/", "?sort_by=price-ascending", "?order=name&dir=asc&p=2", "?colour=red"]:
        assert blocks(line, BOOTS + end)
    assert not blocks(line, "https://ash.example/hats")
    assert blocks(line, f"{BOOTS}-and-shoes") == line.endswith("*")


@pytest.mark.parametrize(
    "line",
    [
        "*.ash.example",
        "https://*.ash.example/*",
        "www.ash.example/?utm_medium=x",
        "ash.example,takedown",
        "ash.example#why",
        "ash.example: asked by Ann",
    ],
)
def test_a_domain(line):
    assert blocks(line, BOOTS) and blocks(line, "http://cdn.ash.example/a.jpg")
    assert not blocks(line, "https://flash.example/")


@pytest.mark.parametrize(
    ("entry", "same", "other"),
    [
        ("/index.php?cPath=3&sort=2a", "/index.php?osCsid=f00&cPath=3", "/index.php?cPath=4"),
        ("/?p=12", "/?p=12&utm_id=1", "/?p=13"),
        ("/shop", "/shop?page=2", "/shop?category=hats"),
        ("/shop", "/shop?grid=3&productSort=2&items_per_page=9", "/shop?cPath=3"),
        ("/index.php?cPath=3", "/index.php?cPath=3&page=2", "/index.php?page=2"),
        *((f"/?{name}=1", f"/?{name}=1&sort=a", f"/?{name}=2") for name in ("gallery", "pk", "v")),
        *((f"/c?{name}=a", f"/c?{name}=a&p=2", f"/c?{name}=b") for name in ("resort", "mcat", "h")),
        ("/?sort=price", "/", "/hats"),
        ("/image?ref=A1", "/image?ref=A1&w=200", "/image?ref=A2"),
        ("/a b.jpg?v=1 asked in May", "/a%20b.jpg?v=2&width=400", "/a"),
        ("/w_200,c_fill/a.jpg,asked", "/w_200,c_fill/a.jpg", "/w_200,c_fill/b.jpg"),
    ],
)
def test_a_parameter_that_says_which_page_it_is_still_counts(entry, same, other):
    site = "https://ash.example"
    assert blocks(site + entry, site + same) and not blocks(site + entry, site + other)


@pytest.mark.parametrize("line", [f"{SHA256.upper()}  face.jpg", f"sha256:{SHA256},asked"])
def test_a_hash(line):
    assert blocks(line, BOOTS, SHA256) and not blocks(line, BOOTS, "cd" * 32)


def test_the_names_that_datasets_store_never_change():
    lines = f"ash.example\n{BOOTS}?id=3\n{BOOTS}/*\n{SHA256}"
    names = [*parse_block_list(lines, ""), name_of(BOOTS), name_of(f"{BOOTS}/1.jpg?v=2")]
    assert [name[5:13] for name in names] == [
        "ca6b3b6e",
        "adb4bfe5",
        "98f1ddd2",
        "8b47780b",
        "d4f989f3",
        "86686852",
    ]
