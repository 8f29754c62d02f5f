import pytest

from imgsum.filters.text.category_path import levels_of


@pytest.mark.parametrize(
    ("category", "levels"),
    [
        ("Women > Shoes » Boots >", ["Women", "Shoes", "Boots"]),
        ("Women/Shoes/Boots", ["Women", "Shoes", "Boots"]),
        ("Men / Hats/Caps", ["Men", "Hats/Caps"]),
        ("Hats/Caps", ["Hats/Caps"]),
        ("Cases for iPhone 12/13/14", ["Cases for iPhone 12/13/14"]),
        ('Tools/Sockets/Drives of 1/2" & 3/8"', ["Tools", "Sockets", 'Drives of 1/2" & 3/8"']),
        (" > ", []),
    ],
)
def test_a_path_is_split_at_its_steps_alone(category, levels):
    assert levels_of(category) == levels
