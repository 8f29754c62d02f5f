"""Regression floors for grounding, on the photos of real shops."""

from statistics import mean

import numpy as np

from benchmarks.grounding import Shops, kept
from imgsum import Settings
from imgsum.filters.grounding import Claim, ground_all
from tests.models.drawn import default_vision


def test_own_texts_are_kept_and_other_shops_texts_are_dropped(shared):
    vision = default_vision()
    shops = Shops(shared, vision)
    found = kept(shops, vision)

    def share(case):
        return mean(found[case, False] + found[case, True])

    assert share("groups with their own text") >= 0.92
    assert share("pairs with their own text") >= 0.95
    for kind in ("groups", "pairs"):
        assert share(f"{kind} with a text that names no goods") <= 0.03
        for is_held_out in (False, True):
            assert mean(found[f"{kind} with another shop's text", is_held_out]) <= 0.1
    photos = [photo for group in shops.groups() for photo in group.claim.photos]
    assert max(photo.unsafe for photo in photos) < 0.5


def test_a_true_text_leads_one_with_foreign_goods_on_every_photo(shared):
    vision = default_vision()
    files = sorted((shared / "data/photos/sandals").iterdir())
    photos = vision.annotate([file.read_bytes() for file in files])

    def fits(text):
        claims = [Claim(text, photos), *(Claim(text, [photo], True) for photo in photos)]
        found = ground_all(claims, vision.embed_texts, Settings().grounding, vision.rivals)
        return np.concatenate([grounding.fits for grounding in found])

    assert min(fits("brown sandals") - fits("brown plastic washing machine with sandals")) >= 0.15
