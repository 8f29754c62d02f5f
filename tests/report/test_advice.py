"""Following a build's advice, as it is printed, keeps what it promised."""

import shutil
import tomllib
import zlib
from collections import Counter
from types import SimpleNamespace

import pytest
from selectolax.lexbor import LexborHTMLParser

import imgsum
from imgsum import Settings
from imgsum.recipe import THRESHOLDS, changes_to
from imgsum.report.advice import advice_on
from imgsum.report.funnel import funnel
from imgsum.report.rejects import rejects_of
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.manifest import Manifest, Tally
from imgsum.transforms.survey.folds import Fold, Scope
from imgsum.transforms.survey.gains import Loss, count_gains
from tests.support import scripted
from tests.support.crawls import Crawl, listing, photo
from tests.support.pictures import picture, saved
from tests.support.servers import Server, busy, in_turn, reply

FLAGS = {"--fetch": {"fetch": {"enabled": True}}, "--convert-images": {"images": {"convert": True}}}
COMMON = {
    # The advice is an upper bound, which is reached if no caption is capped.
    "alt_text": {"max_repeats": 20},
    "vision": {"backend": f"{__name__}:Boots"},
    "fetch": {"allow": ["127.0.0.0/8"], "rate": 1000.0, "retries": 0, "backoff": 0.0},
}
TIGHT = {"pages": {"min_cards": 7}, "sites": {"max_groups": 1}, "groups": {"max_images": 8}}


class Boots(scripted.Vision):
    """Sees boots in any photo, with or without a notice that says so."""

    def _facts(self, data):
        return super()._facts(photo("boots", zlib.crc32(data), (8, 8)))


def boots(name, count, size=(160, 120), format="JPEG"):
    return [saved(picture(100 * ord(name) + n, size), format) for n in range(count)]


def merged(*layers):
    settings = {}
    for layer in layers:
        for name, values in layer.items():
            is_section = isinstance(values, dict)
            settings[name] = settings.get(name, {}) | values if is_section else values
    return settings


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    served = {f"/{n}.jpg": reply(data) for n, data in enumerate(boots("z", 7))}
    with Server(served) as host:
        with Crawl(folder / "crawl.warc.gz") as crawl:
            listings = {
                "whole.example/boots": boots("a", 10),
                "whole.example/more-boots": boots("b", 7),
                "four.example/boots": boots("c", 4),
                "png.example/boots": [*boots("d", 1), *boots("e", 5, format="PNG")],
                "one-png.example/boots": [*boots("f", 5), *boots("g", 1, format="PNG")],
                "small.example/boots": [
                    *boots("h", 4, (80, 90)),
                    *boots("i", 1),
                    *boots("j", 1, (30, 30)),
                ],
                "mixed.example/boots": [*boots("k", 3, (80, 90)), *boots("l", 3, format="PNG")],
            }
            for number, (url, photos) in enumerate(listings.items()):
                alts = [f"Red boots size {number}{n}" for n in range(len(photos))]
                crawl.shop(f"https://{url}", photos=photos, alts=alts)
            crawl.page(host.url("/boots"), listing("boots", list(map(host.url, served))))

        def build(out, settings, like=None, **options):
            if like:
                shutil.copytree(folder / like, folder / out)
            chosen = scripted.settings(**merged(COMMON, settings))
            return imgsum.build(crawl.path, folder / out, chosen, workers=1, **options)

        yield SimpleNamespace(
            folder=folder,
            host=host,
            build=build,
            plain=build("plain", {}),
            tight=build("tight", TIGHT, like="plain"),
        )


def gained(before, after):
    kinds = (Kind.GROUP, Kind.IMAGE, Kind.PAIR)
    return tuple(after.counts[kind].kept - before.counts[kind].kept for kind in kinds)


def advice_named(manifest, name):
    (advice,) = (one for one in advice_on(manifest) if one.change.name == name)
    return advice


@pytest.mark.parametrize(
    ("name", "promise"),
    [
        ("fetch", (1, 7, 7)),
        ("convert", (1, 7, 9)),
        ("images.min_side", (1, 5, 7)),
        ("groups.min_images", (1, 4, 0)),
    ],
)
def test_from_the_defaults(shops, name, promise):
    advice = advice_named(shops.plain, name)
    change = FLAGS.get(advice.change.flag) or tomllib.loads(advice.change.toml)
    assert advice[1:4] == gained(shops.plain, shops.build(name, change, like="plain")) == promise


def test_a_lifted_cap_and_a_larger_group(shops):
    uncapped = shops.build("uncapped", TIGHT | {"sites": {}}, like="tight")
    assert advice_named(shops.tight, "sites.max_groups")[1:4] == gained(shops.tight, uncapped)
    advice = advice_named(uncapped, "groups.max_images")
    larger = merged(TIGHT, tomllib.loads(advice.change.toml)) | {"sites": {}}
    assert advice[1:4] == gained(uncapped, shops.build("larger", larger, "uncapped")) == (0, 2, 0)


def test_the_setting_that_dropped_the_pages_is_the_one_named(shops, command):
    tree = LexborHTMLParser((shops.folder / "tight/report.html").read_text())
    section = tree.css_first("#page-not_multi_product .samples").text()
    assert "than pages.min_cards = 7: 5." in section and "min_listing" not in section
    advice = advice_named(shops.tight, "pages.min_cards")
    after = shops.build("cards", merged(TIGHT, tomllib.loads(advice.change.toml)), like="tight")
    # The listing of four products is not promised, and three more lack usable photos.
    assert (advice.groups, gained(shops.tight, after)[0]) == (4, 1)
    _, out, _ = command("explain", shops.folder / "tight", "https://png.example/boots")
    assert "min_cards = 7)" in next(line for line in out.splitlines() if "dropped," in line)


@pytest.mark.parametrize(
    ("reason", "scores", "note"),
    [
        ("not_multi_product", {"cards": 1, "listing": 5}, "than pages.min_cards = 2: 1."),
        ("not_multi_product", {"cards": 9, "listing": 3}, "lower pages.min_listing"),
        ("not_multi_product", {"cards": 0, "listing": -5}, "Neither the cards nor the signs"),
        ("not_shopping", {}, "lower pages.min_shopping"),
        ("not_shopping", {"shopping": 5, "cards": 9, "listing": 7}, "lower google.min_category"),
    ],
)
def test_a_page_is_blamed_on_a_setting_only_if_that_alone_dropped_it(reason, scores, note):
    settings = Settings(pages={"min_shopping": 3})
    fold = Fold(Scope("", None, settings, THRESHOLDS, changes_to(settings)))
    page = {"url": "https://a.example/", "title": "", "drop_detail": "", "removed": []}
    fold._page(page | {"drop_reason": reason, "language": None, "scores": scores})
    counts = {Kind.PAGE: Tally(found=1, dropped={reason: 1})}
    manifest = Manifest(settings=settings.model_dump(mode="json"), counts=counts)
    ((only,),) = (one.notes for one in rejects_of(Kind.PAGE, manifest, fold.findings, []))
    assert note in only
    assert not any(key.startswith("recoverable/") for key in fold.findings.sums)


def test_a_crawl_without_photos_is_told_only_to_fetch(tmp_path):
    with Crawl(tmp_path / "pages.warc") as crawl:
        for site, products in (("a", 4), ("b", 4), ("c", 6)):
            crawl.shop(f"https://{site}.example/boots", photos=[None] * products)
    manifest = imgsum.build(crawl.path, tmp_path / "out", scripted.settings(), workers=1)
    assert [advice.change.flag for advice in advice_on(manifest)] == ["--fetch"]


def test_failed_downloads_come_back_with_a_retry(shops, monkeypatch):
    for path in list(shops.host.routes)[:3]:
        monkeypatch.setitem(shops.host.routes, path, in_turn(busy(500), shops.host.routes[path]))
    failed = shops.build("retry", FLAGS["--fetch"], like="plain")
    advice = advice_named(failed, "retry")
    after = shops.build("retry", FLAGS["--fetch"], retry_failed=True)
    assert (advice.change.flag, advice[1:4]) == ("--retry-failed", gained(failed, after))
    assert advice[1:4] == (1, 7, 3)


def test_photos_left_unfetched_count_towards_the_group_that_a_change_completes():
    settings, sums = Settings(fetch={"enabled": True}), Counter()
    group = Dropped(Kind.GROUP, "", Drop.TOO_FEW_IMAGES, value=0)
    failed = Counter({Drop.NOT_IN_CRAWL: 4, Drop.NOT_JPEG: 2})
    count_gains(Loss(group, 0, failed, Counter(convert=2)), changes_to(settings), settings, sums)
    assert (sums["recoverable/convert/groups"], sums["recoverable/convert/photos"]) == (1, 6)
    assert sums["short of photos/not_jpeg"] == 1 and "recoverable/fetch/groups" not in sums


def test_the_report_opens_with_the_advice_that_ends_the_build(shops):
    tree = LexborHTMLParser((shops.folder / "plain/report.html").read_text())
    pasted = [node.text() for node in tree.css("#advice pre")]
    assert pasted == ["--convert-images", "--fetch", "[images]\nmin_side = 64"]
    *_, best, full = funnel(shops.plain).splitlines()
    assert tree.css_first("#advice .recipe").text() == full
    assert best == (
        "To keep up to 1 more group, 7 more photos and 9 more pairs, add --convert-images."
    )
