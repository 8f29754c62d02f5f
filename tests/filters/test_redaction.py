import pytest

from imgsum.filters.block_list import BlockList
from imgsum.filters.redaction import (
    redacted_drop,
    redacted_settings,
    without_emails,
    without_folder,
)
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.settings import Settings


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Write to a.b+c@shop.co.uk.", "Write to [e-mail]."),
        ("mailto:Zoë@café.example?x", "mailto:[e-mail]?x"),
        ("boot@2x.png and boot@2x.min.JPG", "boot@2x.png and boot@2x.min.JPG"),
        ("3 @ 4.50, @shop, model@1a2b", "3 @ 4.50, @shop, model@1a2b"),
    ],
)
def test_only_addresses_go(text, left):
    assert without_emails(text) == left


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
    block = BlockList(domains=frozenset({"ash.example"}))
    shown = Settings.model_validate(redacted_settings(Settings(**given).model_dump(), block))
    assert (shown.google, shown.vision.model) == (Settings().google, "siglip")
    assert (shown.split.test_sites, shown.release.url) == (["bay.example"], given["release"]["url"])


def test_a_steps_error_loses_its_folders():
    row = Dropped(Kind.PAIR, "", Drop.STEP_FAILED, "blur: FileNotFoundError: '/home/me/a.txt'")
    assert redacted_drop(row, BlockList()).detail == "blur: FileNotFoundError: 'a.txt'"
