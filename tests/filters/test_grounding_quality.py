"""The grounding figures of docs/vision.md, on real shops' photos. They fail if these drop."""

from statistics import mean

from benchmarks.grounding import Shops, kept
from tests.annotators.drawn import default_vision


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
