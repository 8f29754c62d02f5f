import numpy as np

from imgsum.extract.images.image import fingerprint_of
from imgsum.filters import true_copies
from imgsum.filters.copies import same_photo
from imgsum.filters.true_copies import CopyFinder, is_true_copy
from imgsum.schemas.fingerprint import sketches_of, without_sketches
from tests.support.pictures import picture, saved, template_shot


def shot(label, side=400, quality=85):
    return fingerprint_of(saved(template_shot(label, side), quality=quality))


def test_a_copy_passes_and_another_product_on_the_template_does_not():
    zinc = shot("Zinc")
    for side, quality in ((400, 85), (400, 50), (300, 75), (800, 90)):
        assert is_true_copy(zinc, shot("Zinc", side, quality))
        for other in (shot(label, side, quality) for label in ("Iron", "Mint", "Zinc 25")):
            assert same_photo(zinc, other) and not is_true_copy(zinc, other)


def test_a_fingerprint_of_format_2_is_judged_by_the_lenient_test():
    old = without_sketches(shot("Zinc"))
    assert is_true_copy(old, shot("Zinc", 200)) and is_true_copy(shot("Zinc", 200), old)
    assert not is_true_copy(old, fingerprint_of(saved(picture(size=(400, 400)))))


def test_a_photo_without_pixels_matches_nothing():
    assert not is_true_copy(b"", shot("Zinc")) and not is_true_copy(shot("Zinc"), b"")
    assert CopyFinder([b"", shot("Zinc")]).originals_of(shot("Zinc", 300)) == [1]


def test_a_look_up_in_a_crowd_compares_few_and_finds_the_original(monkeypatch):
    rng, whole = np.random.default_rng(0), shot("")
    sketches = sketches_of(whole).repeat(3_000)
    sketches["sums"][:, :40] += rng.normal(0, 20, (3_000, 40)).astype(np.int8)
    crowd = CopyFinder([without_sketches(whole) + sketch.tobytes() for sketch in sketches])
    sketches["sums"] += rng.integers(-3, 4, sketches["sums"].shape, np.int8)
    compared, agree = [], true_copies._agree
    monkeypatch.setattr(true_copies, "_agree", lambda a, b: compared.append(len(a)) or agree(a, b))
    for place in range(0, 3_000, 10):
        assert crowd.originals_of(without_sketches(whole) + sketches[place].tobytes()) == [place]
    assert max(compared) <= 256
