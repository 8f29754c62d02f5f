import io
import random
import time

import pytest
from PIL import Image

from imgsum.models.google.language import GoogleCategories, GoogleLanguage
from imgsum.models.google.meters import language_meter
from imgsum.models.google.vision import GoogleVision
from imgsum.models.meter import Pace
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.google import GoogleSettings
from imgsum.schemas.work import AnnotationRequest
from imgsum.transforms.common.annotate import text_request
from tests.models.google.servers import Code
from tests.support.crawls import photo


def asked(texts):
    return list(map(text_request, texts))


def test_only_proper_mentions_are_names_at_code_point_offsets(google):
    text = "👢👢 Boots by Zoë Lane \ud800 at Acme"
    (facts,) = GoogleLanguage(google.settings()).annotate(asked([text]))
    assert [text[name.start : name.end] for name in facts.entities] == ["Zoë Lane", "Acme"]
    assert facts.categories["Profanity"] == pytest.approx(0.01)


def test_a_text_that_cannot_be_checked_fails_alone(google):
    texts = ["Unanswerable", "é" * 500_001, " ", "Sofas"]
    classified = GoogleCategories(google.settings()).annotate(asked(texts[1:]))
    assert [bool(facts.error) for facts in classified] == [True, True, False]
    assert len(google.requests) == 2
    failed, fine = GoogleLanguage(google.settings(retries=2)).annotate(asked([texts[0], "Boots"]))
    assert (failed.error, fine.error) == ("INTERNAL: injected", None)
    assert len(google.requests) == 2 + 3 + 1


def test_passing_errors_are_retried_after_growing_waits(google):
    google.faults += [Code.RESOURCE_EXHAUSTED, Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED]
    (facts,) = GoogleLanguage(google.settings(backoff=0.02)).annotate(asked(["Boots"]))
    assert facts.error is None
    first, second, third, fourth = google.requests
    assert second - first >= 0.02 and third - second >= 0.04 and fourth - third >= 0.08


def test_retries_keep_to_the_pace(google):
    google.faults += [Code.UNAVAILABLE] * 3
    began = time.monotonic()
    GoogleLanguage(google.settings()).paced(Pace(per_minute=1200)).annotate(
        asked(["Boots", "Hats"])
    )
    assert google.requests[-1] - began >= 4 * 0.05


def test_an_exhausted_quota_stops_the_job(google):
    google.faults += [Code.RESOURCE_EXHAUSTED] * 3
    with pytest.raises(ImgsumError, match=r"keeps failing \(RESOURCE_EXHAUSTED"):
        GoogleLanguage(google.settings(retries=2)).annotate(asked(["Boots"]))


def test_a_text_goes_in_its_pages_language_and_fails_alone_in_an_unsupported_one(google):
    requests = [text_request("Sofas", language) for language in ("en", "fr", "sw")]
    assert len({request.key for request in requests}) == 3
    for service in (GoogleLanguage, GoogleCategories):
        found = service(google.settings()).annotate(requests)
        assert [facts.error for facts in found] == [None, None, "INVALID_ARGUMENT: unsupported: sw"]


@pytest.mark.parametrize("service", [GoogleLanguage, GoogleCategories, GoogleVision])
def test_the_check_is_free_and_finds_a_disabled_api(google, service):
    service(google.settings()).check()
    assert not google.billed
    google.enabled = False
    with pytest.raises(ImgsumError, match=r"^cannot use Google's .* disabled\. Enable it"):
        service(google.settings()).check()
    assert len(google.requests) == 2


def test_photos_go_scaled_down_sixteen_at_a_time_and_come_back_in_order(google):
    goods = [f"thing{n}" for n in range(33)]
    photos = [photo(goods[0], size=(1920, 960)), *map(photo, goods[1:])]
    found = GoogleVision(google.settings()).annotate(photos)
    assert [facts.labels for facts in found] == [[name, "product"] for name in goods]
    assert google.sizes[:2] == [(640, 320), (160, 120)]
    assert len(google.requests) == 3


def test_large_photos_stay_under_the_limit_of_a_request(google):
    noise = io.BytesIO()
    Image.frombytes("L", (1600, 1600), random.Random(0).randbytes(1600**2)).save(noise, "JPEG")
    found = GoogleVision(google.settings(photo_side=1600)).annotate([noise.getvalue()] * 7)
    assert [facts.error for facts in found] == [None] * 7
    assert len(google.requests) == 2


def test_a_photo_that_was_not_checked_is_never_safe(google):
    google.photo_faults["flaky"] += [Code.INTERNAL, Code.RESOURCE_EXHAUSTED]
    google.photo_faults["stuck"] += [Code.DEADLINE_EXCEEDED] * 9
    google.photo_faults["bad"] += [Code.INVALID_ARGUMENT]
    shown = ["swimwear", "explicit", "flaky", "stuck", "bad", "blank"]
    found = GoogleVision(google.settings(retries=2)).annotate([*map(photo, shown), b"no image"])
    assert [facts.error or facts.unsafe for facts in found] == [
        *(0.0, 1.0, 0.0),
        "DEADLINE_EXCEEDED: no",
        "INVALID_ARGUMENT: no",
        "SafeSearch gave no verdict",
        "unreadable: UnidentifiedImageError",
    ]
    assert sorted(google.billed["labels"]) == ["blank#0", "explicit#0", "flaky#0", "swimwear#0"]


def test_a_refusal_during_a_retry_keeps_the_answers_paid_for(google):
    google.budget = 1
    google.photo_faults["flaky"] += [Code.INTERNAL]
    boots, flaky = GoogleVision(google.settings()).annotate([photo("boots"), photo("flaky")])
    assert boots.labels[0] == "boot" and "PERMISSION_DENIED" in flaky.error


def test_a_refusal_of_every_photo_stops_the_job(google):
    google.photo_faults["boots"] += [Code.PERMISSION_DENIED] * 2
    with pytest.raises(ImgsumError, match="cannot use Google's Vision API"):
        GoogleVision(google.settings()).annotate([photo("boots", 1), photo("boots", 2)])


@pytest.mark.parametrize(("chars", "millionths"), [(100, 1500), (101, 2000), (1001, 7500)])
def test_a_text_is_priced_by_started_units(chars, millionths):
    assert (
        language_meter(GoogleSettings()).price([AnnotationRequest("", "é" * chars)]) == millionths
    )
