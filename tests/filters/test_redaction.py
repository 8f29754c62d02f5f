import pytest

from imgsum import Settings
from imgsum.filters.block_list import BlockList, parse_block_list
from imgsum.filters.hashed_names import site_word
from imgsum.filters.redaction import (
    WITHHELD,
    redacted_settings,
    released_drop,
    released_name,
    unless_removed,
    without_folder,
    without_removed_sites,
)
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.removals import Match, Removal

BLOCK = BlockList(dict.fromkeys(parse_block_list("ash.example\nold-oak.example", ""), Removal()))


@pytest.mark.parametrize(
    "path",
    [
        "/c/ash.example.warc",
        "/c/www.ASH.example/0.warc",
        "ash_example-1.warc",
        "old-oak-example.wacz",
    ],
)
def test_an_input_that_is_named_after_a_removed_site_is_not_named(path):
    assert unless_removed(path, BLOCK) == WITHHELD
    assert unless_removed("/c/flash.example.warc", BLOCK) == "/c/flash.example.warc"


def test_nor_is_one_that_has_only_the_first_word_of_a_site_that_was_found():
    entry = next(iter(BLOCK.entries))
    block = BLOCK.with_matches([Match(entry, site_word("https://www.old-oak.example/hats"))])
    paths = "/c/OldOak.warc", "/c/old_oak/1.warc", "/c/oak.warc"
    assert [unless_removed(path, block) for path in paths] == [WITHHELD, WITHHELD, paths[2]]


def test_the_fetch_limits_of_a_removed_site_are_not_recorded():
    settings = {"fetch": {"hosts": {"ash.example": {"rate": 1}, "bay.example": {"rate": 2}}}}
    assert list(without_removed_sites(settings, BLOCK)["fetch"]["hosts"]) == ["bay.example"]


def test_an_export_names_no_input_that_may_be_named_after_a_site():
    names = "/c/june.warc.gz", "/c/clinic.example.warc.gz", "commoncrawl:CC-MAIN-2025-38"
    assert [released_name(n, BlockList()) for n in names] == ["june.warc.gz", WITHHELD, names[2]]
    assert [released_name(n, BLOCK) for n in names] == [WITHHELD, WITHHELD, names[2]]


@pytest.mark.parametrize("path", ["/m/siglip", "~/m/siglip/", "../siglip", r"C:\m\siglip"])
def test_a_path_loses_its_folder_and_a_hub_name_stays(path):
    assert (without_folder(path), without_folder("google/siglip")) == ("siglip", "google/siglip")


def test_settings_lose_what_is_private_or_blocked_and_no_more():
    given = {
        "google": {"vision_endpoint": "intern.example:443"},
        "vision": {"model": "/home/me/siglip"},
        "split": {"test_sites": ["ash.example", "bay.example"]},
        "release": {"url": "https://lab.example/d/x"},
    }
    shown = redacted_settings(without_removed_sites(Settings(**given).model_dump(), BLOCK))
    shown = Settings.model_validate(shown)
    assert (shown.google, shown.vision.model) == (Settings().google, "siglip")
    assert (shown.split.test_sites, shown.release.url) == (["bay.example"], given["release"]["url"])


@pytest.mark.parametrize(
    ("detail", "shown"),
    [
        ("blur: FileNotFoundError: '/home/me/a.txt'", "blur: FileNotFoundError: 'a.txt'"),
        ("'gs://private/a/b.bin' or 'azfs://me/d.bin'", "'b.bin' or 'd.bin'"),
        ("/runs/me 12:30/a.bin: no ../me/b.bin", "a.bin: no b.bin"),
        ("Boots / Men / Sale",) * 2,
    ],
)
def test_a_steps_error_loses_its_folders(detail, shown):
    assert released_drop(Dropped(Kind.PAIR, "", Drop.STEP_FAILED, detail)).detail == shown
