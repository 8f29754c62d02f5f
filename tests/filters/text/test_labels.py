import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.text.labels import marks_of_label, unmarked
from imgsum.filters.text.splitting import keys_of, words_of


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("Men’s T-Shirt, 10.5 oz", ["mens", "t", "shirt", "10.5", "oz"]),
        ("木製チェア2脚", ["木", "製", "チ", "ェ", "ア", "2", "脚"]),
        ("लाल साड़ी", ["लाल", "साड़ी"]),
        ("İpek ŞAL", ["ipek", "şal"]),
        ("שמלה אדומה", ["שמלה", "אדומה"]),
        ("® - | 😀", []),
    ],
)
def test_words_are_found_in_any_script(text, keys):
    assert keys_of(text) == keys


def test_a_marked_text_gives_its_text_and_marks():
    marked = "{Nike} [Light] Trail *Running Shoes* - <Sale>"
    assert unmarked(marked) == ("Nike Light Trail Running Shoes - Sale", "nokggd")


@pytest.mark.parametrize("marked", ["*Shoes", "{Nike *Shoes*}", "Shoes]", "<[Sale]>"])
def test_a_broken_mark_is_refused(marked):
    with pytest.raises(ValueError, match="no partner"):
        unmarked(marked)


def test_a_label_takes_a_repeated_word_from_outside_the_names():
    text = "Pike Coffee - Dark Coffee Beans"
    assert marks_of_label(text, "*coffee* beans", ["pike coffee"]) == "nndgk"
    assert marks_of_label(text, None, ["pike"]) == "ndddd"


@pytest.mark.parametrize("label", ["*boots* red", "red *boot*", "red *boots* red", "new *boots*"])
def test_a_label_that_does_more_than_delete_is_refused(label):
    with pytest.raises(ValueError, match="not the text with words deleted"):
        marks_of_label("Red Boots", label)


@given(st.text(max_size=40) | st.text("ab 1.,'-木", max_size=20), st.randoms())
def test_any_deletion_is_a_label_that_keeps_those_words(text, chance):
    words = words_of(text)
    kept = [word for word in words if chance.random() < 0.5]
    marks = marks_of_label(text, " ".join(text[word.start : word.end] for word in kept))
    found = [word.key for word, mark in zip(words, marks, strict=True) if mark == "k"]
    assert found == [word.key for word in kept]
