import random

from hypothesis import given
from hypothesis import strategies as st

from imgsum.summarizer.settings import TextSettings
from imgsum.summarizer.vocabulary import UNKNOWN, learn_vocabulary

words = st.text("abé靴'-&.,[]#", min_size=1, max_size=6).filter(lambda word: "##" not in word)


@given(st.lists(st.lists(words, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=6))
def test_training_text_comes_back_unchanged(texts):
    vocabulary = learn_vocabulary(texts, TextSettings(vocabulary=30))
    assert [vocabulary.decode(vocabulary.encode(text)) for text in texts] == texts


def test_rare_tokens_are_unknown():
    vocabulary = learn_vocabulary(["boots"] * 10 + ["quiz"] * 9, TextSettings(min_count=10))
    assert vocabulary.encode("Boots quiz") == [vocabulary.tokens.index("boots"), UNKNOWN]


def test_a_rare_word_is_spelt_from_common_pieces():
    texts = [f"{start}s" for start in "abcdefghij"] + ["boot"] * 10 + ["boots"]
    vocabulary = learn_vocabulary(texts, TextSettings(min_count=10))
    assert [vocabulary.tokens[i] for i in vocabulary.encode("boots")] == ["boot", "##s"]


def test_text_cannot_spell_a_special_token():
    vocabulary = learn_vocabulary(["[END] [PAD]"], TextSettings())
    assert min(vocabulary.encode("[END] [PAD]")) > UNKNOWN


def test_the_same_text_gives_the_same_vocabulary_though_merges_tie():
    chance = random.Random(0)
    texts = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(200)]
    learnt = {tuple(learn_vocabulary(texts, TextSettings(vocabulary=90)).tokens) for _ in range(5)}
    assert len(learnt) == 1
