import itertools
import random

from imgsum.filters.text.repeated_alts import placements, unrepeated
from imgsum.filters.text.site_repeats import SiteRepeats, evidence_about
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.samples import Sample
from imgsum.schemas.text import Evidence, WordUse

GOODS = ["Mugs", "Bowls", "Vases", "Plates", "Jugs", "Teapots"]


def page(path, title, names=(), **evidence):
    known = Evidence(host="x.example", path=path, **evidence)
    return Page(f"https://x.example{path}", title, product_names=list(names), evidence=known)


def site(pages):
    repeats = SiteRepeats()
    for one in pages:
        repeats.add(one)
    return repeats


def test_each_word_is_counted_in_the_sites_titles_and_texts():
    mugs = page("/mugs", "Mugs | Pike", ["Fern Blue Mug", "Fern Tall Mug", "FERN BLUE MUG"])
    jugs = page("/jugs", "Jugs | Pike", ["Fern Jug"], description="Each jug is tall.")
    usage = site([mugs, jugs]).evidence_for(mugs).usage
    assert (usage.titles, usage.texts, usage.on_page) == (2, 3, 2)
    assert usage.words["pike"] == WordUse(titles=2)
    assert usage.words["fern"] == WordUse(texts=3, starts=3, on_page=2)
    assert usage.words["mugs"] == WordUse(titles=1, on_page=2)
    assert usage.words["tall"] == WordUse(texts=1, lower=1, on_page=1)
    assert "jug" not in usage.words


def test_the_numbered_pages_of_one_listing_count_once():
    pages = [page(f"/c/7?page={n}", f"Mugs - Page {n}") for n in range(1, 9)]
    assert site(pages).evidence_for(pages[3]).usage.words["mugs"].titles == 1


def test_a_page_gets_the_sites_brands_that_its_texts_hold():
    listing = page("/a", "Harvest Skillets")
    other = page("/b", "Pan", brands=["Harvest", "Lodge"])
    assert site([listing, other]).evidence_for(listing).brands == ["Harvest"]


def test_a_site_with_thousands_of_brands_gives_a_page_few_and_a_pair_its_own():
    names = ["".join(letters) for letters in itertools.product("木製椅子机棚箱皿", repeat=4)]
    pages = [page(f"/{name}", "木", brands=names[n::200]) for n, name in enumerate(names[:200])]
    evidence = site(pages).evidence_for(page("/all", "木製椅子机棚箱皿"))
    assert len(evidence.brands) == 50
    assert evidence_about(evidence.brands[0], evidence).brands == evidence.brands[:1]


def test_a_pair_carries_the_counts_of_its_own_words_alone():
    listing = page("/a", "All", [f"Blue {goods}" for goods in GOODS])
    evidence = evidence_about("Blue Jugs", site([listing]).evidence_for(listing))
    assert list(evidence.usage.words) == ["blue", "jugs"]


def test_a_large_site_gives_the_same_in_any_order_from_a_bounded_sample():
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghklm", k=6)) for _ in range(2000)]
    pages = [page(f"/{w}", f"{w.title()} | Fine Pottery", description=f"A {w} pot") for w in words]
    first, second = site(pages), site(rng.sample(pages, len(pages)))
    found = [first.evidence_for(one) for one in pages[:100]]
    assert found == [second.evidence_for(one) for one in pages[:100]]
    assert {evidence.usage.words["pottery"].titles for evidence in found} == {200}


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
