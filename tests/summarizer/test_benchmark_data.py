import random

from benchmarks.summarizer_data import Photo, draw, halves, usable_summaries

PHOTOS = [
    Photo(f"{goods}/{colour}{i}.jpg", goods, "shoes", colour, "")
    for goods in ("boots", "heels")
    for colour, count in {"black": 9, "red": 5, "": 4}.items()
    for i in range(count)
]


def test_groups_have_the_narrowest_summary_and_share_no_photo_across_splits():
    chance = random.Random(0)
    parts = halves(PHOTOS, chance)
    usable = usable_summaries(*parts)
    assert usable == {
        "kind": ["boots", "heels"],
        "colour": ["black boots", "black heels"],
        "mixed": ["shoes"],
    }
    training, test = (draw(part, usable, 300, chance) for part in parts)
    assert not {p for g in training for p in g.photos} & {p for g in test for p in g.photos}
    for group in training + test:
        goods, colours = {p.goods for p in group.photos}, {p.colour for p in group.photos}
        colour = colours.pop() if len(colours) == 1 else ""
        narrowest = f"{colour} {goods.pop()}".strip() if len(goods) == 1 else "shoes"
        assert group.summary == narrowest
