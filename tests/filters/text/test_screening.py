import pytest

from imgsum.filters.text.screening import screen_alt
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings.text import AltTextSettings

SCREENED = {
    Drop.CAPTION_FILE_NAME: [
        "red-shoe.JPG",
        "IMG 2041",
        "DSC_0042",
        "https://shop.example/a",
        "blue_mug_front",
        "blue-mug-front-view",
        "AB-2231X",
        "1234 5678",
        "{{ product.title }}",
        "-" * 290,
    ],
    Drop.CAPTION_BOILERPLATE: ["", " . ", "Product Image", "image 2", "Add to cart", "Pike logo"],
    Drop.CAPTION_TOO_LONG: ["a red mug " * 100_000],
    Drop.TEXT_DAMAGED: ["Caf\ufffd mug", "Red\x07 mug", "Menâ€™s mug", "CafÃ© mug", "a \ud800"],
    None: [
        "Mug",
        "T-shirt",
        "A wicker basket",
        "Cap with logo",
        "12-inch wall clock",
        "木製チェア2脚",
        "椅",
        "กระเป๋าหนัง",
        "लाल साड़ी",
        "Кружка 2",
    ],
}


@pytest.mark.parametrize("drop", SCREENED)
def test_screening(drop):
    assert [alt for alt in SCREENED[drop] if screen_alt(alt, AltTextSettings()) != drop] == []
