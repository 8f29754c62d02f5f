import random

from imgsum.filters.text.captions import clean_product_name
from imgsum.filters.text.summary import summarize

from imgsum.filters.text.repeated_alts import placements, unrepeated
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Entity, Evidence, TextFacts

SETTINGS = Settings()
GOODS = ["Mugs", "Bowls", "Vases", "Plates", "Jugs", "Teapots"]


def page(path, title, names=(), **evidence):
    known = Evidence(host="x.example", path=path, **evidence)
    return Page(f"https://x.example{path}", title, product_names=list(names), evidence=known)


def site(pages):
    repeats = SiteRepeats()
    for one in pages:
        repeats.add(one)
    return repeats


def summaries(pages, facts=None):
    repeats = site(pages)
    return [
        summarize(p.title, repeats.evidence_for(p), facts or TextFacts(), SETTINGS.summary).text
        for p in pages
    ]


def test_a_suffix_on_every_title_is_no_summary():
    subjects = ["Sale", "Mugs", "New In"]
    pages = [page(f"/{s.lower()}", f"{s} | Handmade Pottery") for s in subjects]
    assert summaries(pages[:1]) == ["handmade pottery"]
    assert summaries(pages) == [None, "mugs", None]


def test_one_title_on_all_pages_stays_only_where_the_page_bears_it_out():
    pages = [page(path, "Handmade Pottery") for path in ("/sale", "/pottery", "/gifts")]
    assert summaries(pages) == [None, "handmade pottery", None]


def test_the_numbered_pages_of_one_listing_are_no_repeat():
    pages = [page(f"/c/7?page={n}", f"Mugs - Page {n}") for n in range(1, 9)]
    assert set(summaries(pages)) == {"mugs"}


def test_one_page_lends_its_brands_and_its_lower_case_words_to_the_rest():
    listing = page("/a", "Harvest Skillets")
    assert summaries([listing, page("/b", "Pan", brands=["Harvest"])])[0] == "skillets"
    listing, tagged = page("/a", "Zabuton Cushions"), TextFacts([Entity(0, 7, "ORG")])
    about = page("/b", "About", description="We sew each zabuton by hand.")
    assert summaries([listing], tagged) == ["cushions"]
    assert summaries([listing, about], tagged)[0] == "zabuton cushions"


def test_a_title_names_goods_if_the_products_end_in_its_word():
    names = [f"{colour} Zabuton, Large" for colour in ("Red", "Blue", "Grey", "Green")]
    tagged = TextFacts([Entity(0, 8, "ORG")])
    assert summaries([page("/a", "Zabutons", names)], tagged) == ["zabutons"]


def test_what_a_site_adds_to_many_products_names_goes():
    listing = page("/a", "All", [f"Blue {goods} - Gifts and Homeware" for goods in GOODS])
    name = listing.product_names[0]
    assert clean_product_name(name, listing.evidence, SETTINGS) == name.lower()
    assert clean_product_name(name, site([listing]).evidence_for(listing), SETTINGS) == "blue mugs"


def test_where_most_products_start_with_a_name_an_ordinary_first_word_is_one_too():
    makers = ["Zorblat", "Quixo", "Vindra", "Blorp", "Nestle", "Kroma"]
    listing = page("/a", "All", ["Clever Honey", *(f"{maker} Tea" for maker in makers)])
    assert clean_product_name("Clever Honey", listing.evidence, SETTINGS) == "clever honey"
    evidence = site([listing]).evidence_for(listing)
    names = ["Clever Honey", "Peanut Butter", "Roasted Almonds"]
    found = [clean_product_name(name, evidence, SETTINGS) for name in names]
    assert found == ["honey", "peanut butter", "roasted almonds"]


def test_a_large_site_gives_the_same_in_any_order_from_a_bounded_sample():
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghklm", k=6)) for _ in range(2000)]
    pages = [page(f"/{w}", f"{w.title()} | Fine Pottery", description=f"A {w} pot") for w in words]
    first, second = site(pages), site(rng.sample(pages, len(pages)))
    found = [first.evidence_for(one) for one in pages[:100]]
    assert found == [second.evidence_for(one) for one in pages[:100]]
    assert all(evidence.repeated == ["finepottery"] for evidence in found)
    assert 0 < sum(bool(evidence.common_words) for evidence in found) < 30


def outcomes(*pages):
    pairs = [
        (placement, Sample(Kind.PAIR, f"{p.url}{n}", p.url, p.url, image.alt, wanted=[image.urls]))
        for p in pages
        for n, (placement, image) in enumerate(zip(placements(p), p.alt_images, strict=True))
    ]
    judge = unrepeated(pairs, 3)
    return [getattr(outcome, "reason", None) for _, pair in pairs for outcome in judge(pair)]


def shown(url, photos, names=None):
    urls = [[f"https://x.example/{photo}.jpg"] for photo in photos]
    cards = {"products": urls, "product_names": names} if names else {}
    return Page(url, url, alt_images=[AltImage(one, "Blue mug") for one in urls], **cards)


def test_a_products_first_photos_keep_the_text_that_they_share():
    assert outcomes(shown("p", "abcde")) == [None] * 3 + [Drop.CAPTION_REPEATED] * 2
    sizes = shown("list", "abcd", ["Blue Mug"] * 4)
    assert outcomes(sizes) == [None] * 3 + [Drop.CAPTION_REPEATED]


def test_a_text_on_many_products_is_dropped_from_all():
    assert outcomes(shown("list", "abcd", GOODS[:4])) == [Drop.CAPTION_REPEATED] * 4
    assert outcomes(*(shown(photo, photo) for photo in "abcd")) == [Drop.CAPTION_REPEATED] * 4


def test_a_photo_on_many_pages_is_one_product_and_is_kept_from_its_card():
    related = [shown(f"p{n}", "a") for n in range(5)]
    assert outcomes(*related, shown("z", "a", ["Mug"])) == [Drop.DUPLICATE] * 5 + [None]
