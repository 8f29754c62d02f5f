import pytest

from imgsum.filters.redaction import without_emails, without_folder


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
