import pytest
from imgsum.filters.text.captions import clean_caption, clean_product_name, screen_alt

from imgsum.schemas.drops import Drop
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.text import AltTextSettings, SummarySettings
from imgsum.schemas.text import Evidence, TextFacts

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
    None: ["Mug", "T-shirt", "A wicker basket", "Cap with logo", "12-inch wall clock"],
}

CAPTIONS = {
    "Acme Brand - Harvest Ceramic Table Lamp, White": "ceramic table lamp, white",
    "Zorblat Men's Canvas Sneakers (Navy) - Pike Supply": "men's canvas sneakers (navy)",
    "Anvil Langley Oak Side Table": "oak side table",
    "A grey VINDRA sofa with wooden legs.": "a grey sofa with wooden legs",
    "Load image into Gallery viewer, Linen Apron": "linen apron",
    "Photo of a wool hat by Pike Supply": "a wool hat",
    "Wool Hat - Image 2 of 5": "wool hat",
    'Oak Shelf, 24" x 8", XK-2231': 'oak shelf, 24" x 8"',
    "Phone Case for iPhone 15 Pro with Card Holder": "phone case with card holder",
    "100% Cotton Towels - $19.99 - Free Shipping": "100% cotton towels",
    "Green Apple": "green apple",
    # Meaning stays.
    "Knee Length Pleated Skirt": "knee length pleated skirt",
    "Teal & Off-White Tote Bag": "teal & off-white tote bag",
    "Philodendron Hastatum in a clay pot": "philodendron hastatum in a clay pot",
    "Gymnocalycium Mihanovichii": "gymnocalycium mihanovichii",
    "CPVC Elbow 25mm": "cpvc elbow 25mm",
    "Zorblat XR200 Digital Refractometer": "digital refractometer",
    "Women's Harper Ankle Boot - Tan": "women's ankle boot - tan",
    "Brass Wall Light": "brass wall light",
    # Names go whole.
    "Voyager Waxed Canvas Holdall": "waxed canvas holdall",
    "The Olivia Dress in Sage": "dress in sage",
    "Nightfall - Black Hoodie for Men": "black hoodie for men",
    'A jar labeled "night bloom" with a cork lid': "a jar with a cork lid",
    'A bottle labeled "Olive Oil" on a shelf': "a bottle labeled olive oil on a shelf",
    "Blue Enamel Mug-Pike Supply": "blue enamel mug",
    "Miller's Oat Biscuits [Case Stock]": "oat biscuits",
    "777 Jasmine Rice 5kg 茉莉香米": "jasmine rice 5kg",
    "Zorblat Degreasing Spray (910-004411)": "degreasing spray",
    "Mint Tea-50g-New": "mint tea-50g",
    "Summer Rain by Zorblat Body Lotion": "body lotion",
    "Letter to Santa Stocking": "stocking",
    "Merry Plum Jam": "plum jam",
    "Fine Wobble Linen Napkins": "fine linen napkins",
    "Good Vibes Only Tote": "tote",
    "Pike Chunky Knit Throw": "chunky knit throw",
    "Cedar Candle by Modern Prairie Home": "cedar candle",
    "Moon - Grey Hoodie for Women": "grey hoodie for women",
    "Willow Dress": "dress",
    "Willow Basket": "willow basket",
    "The Otter Wool Blanket": "wool blanket",
    "Otter Fruit Gums, Otter, Bagged Sweets": "fruit gums, bagged sweets",
    "Leather Wallet, Leather, Brown": "leather wallet, leather, brown",
    "B&Q Garden Hose": "garden hose",
    # What is left of a name, or of a text cut short, names nothing.
    "Zorblat Wave 24oz": None,
    "Women's Zorblat Falcon Trail": None,
    "Dark Green Taffeta with Emb...": None,
    "Tell a neighbour": None,
    # But a word that no list holds stays where it says what the goods are.
    "Zorblat Kimchi 500g": "kimchi 500g",
    "Brass Porthole Mirror": "brass porthole mirror",
    "Zorblat Anti Glare Screen Protector": "anti glare screen protector",
    "Imitation Pearl Drop Earrings": "imitation pearl drop earrings",
    "Ylang Ylang Essential Oil": "ylang ylang essential oil",
    "Wool Socks - Red": "wool socks - red",
    # No rubble is left.
    "Zorblat 27'' Curved Monitor": "27'' curved monitor",
    "Red/Zorblat Enamel Mug": "red enamel mug",
    "Pine Wardrobe = 18,500/=": "pine wardrobe",
    "Dark Chocolate Chocolate Truffles": "dark chocolate truffles",
    "Oak Serving Tray 50 cm Oak Serving Tray": "oak serving tray 50 cm",
    "A Zorblat umbrella by the door": "an umbrella by the door",
    "An Acme mug on a desk": "a mug on a desk",
    "Hats, Nike, & Scarves": "hats & scarves",
    "Wax Crayons | 12 Pack": "wax crayons, 12 pack",
    "Silk Scarf with Embroid...": "silk scarf",
    "Linen Midi Dress 3": "linen midi dress",
    # Nor sales talk.
    "white tulips florist near me": "white tulips",
    "Buy Oak Stools Online at Best Price in Kenya": "oak stools",
    "Steel flask with a cork sleeve, perfect for your commute": "steel flask with a cork sleeve",
    "How to choose a mattress": None,
    "Pike Supply": None,
    "About Jane Austen": None,
    "Navy": None,
}


@pytest.mark.parametrize("drop", SCREENED)
def test_screening(drop):
    assert [alt for alt in SCREENED[drop] if screen_alt(alt, AltTextSettings()) != drop] == []


def test_captions_lose_names_and_noise(language):
    evidence = Evidence(host="pikesupply.example")
    found = {
        alt: clean_caption(alt, evidence, facts, AltTextSettings(), SummarySettings()).text
        for alt, facts in zip(CAPTIONS, language.annotate(list(CAPTIONS)), strict=True)
    }
    assert found == CAPTIONS


@pytest.mark.parametrize(
    ("alt", "facts", "drop"),
    [
        ("Mug", TextFacts(), Drop.NO_CAPTION),
        ("Red mug", TextFacts(), None),
        ("Caf\ufffd mug", TextFacts(), Drop.TEXT_DAMAGED),
        ("Red\x07 mug", TextFacts(), Drop.TEXT_DAMAGED),
        ("Red mug \x93large\x94", TextFacts(), Drop.TEXT_DAMAGED),
        ("Red\tmug\r\n", TextFacts(), None),
        ("Menâ€™s red mug", TextFacts(), Drop.CAPTION_GARBLED),
        ("Table de salon en verre avec pieds", TextFacts(), Drop.CAPTION_GARBLED),
        ("Zorblat XR2 with a leather strap", TextFacts(), Drop.CAPTION_GARBLED),
        ("Red mug.png", TextFacts(), Drop.CAPTION_FILE_NAME),
        ("Red mug", TextFacts(profane=True), Drop.PROFANE),
        ("Red mug", TextFacts(error="quota"), Drop.TEXT_UNCHECKED),
    ],
)
def test_a_dropped_caption_has_its_reason(alt, facts, drop):
    settings = AltTextSettings(min_words=2)
    assert clean_caption(alt, Evidence(), facts, settings, SummarySettings()).drop is drop


@pytest.mark.parametrize(
    ("name", "caption"),
    [
        ("Pike Supply Summit Wool Blanket, Grey", "wool blanket, grey"),
        ("Zorblat", None),
        ("Caf\ufffd Table", None),
        ("Fucking Great Mug", None),
        (None, None),
    ],
)
def test_a_product_name_is_cleaned_like_an_alt_text(name, caption):
    assert clean_product_name(name, Evidence(host="pikesupply.example"), Settings()) == caption
