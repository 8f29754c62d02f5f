import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from imgsum.summarizer.metrics import score

words = st.sampled_from(["red", "boots", "men's", "&"])


def texts(at_least):
    return st.lists(words, min_size=at_least, max_size=9).map(" ".join)


@given(st.lists(st.tuples(texts(0), texts(1)), min_size=1, max_size=8))
def test_scores_equal_pycocoevalcap(pairs):
    summaries, references = zip(*pairs, strict=True)
    assume(any(summaries))
    ours = score(summaries, references)
    theirs = [{i: [text] for i, text in enumerate(side)} for side in (references, summaries)]
    assert ours.cider == pytest.approx(Cider().compute_score(*theirs)[0], rel=1e-9)
    assert ours.bleu4 == pytest.approx(Bleu(4).compute_score(*theirs, verbose=0)[0][3], rel=1e-9)
    assert ours.rouge_l == pytest.approx(Rouge().compute_score(*theirs)[0], rel=1e-9)


def test_case_and_spacing_do_not_count():
    scores = score(["Red  Boots", "hats"], ["red boots", "lamps"])
    assert (scores.exact, scores.rouge_l) == (0.5, 0.5)


def test_empty_summaries_score_nothing():
    scores = score(["", ""], ["boots", "hats"])
    assert (scores.cider, scores.bleu4, scores.rouge_l, scores.exact) == (0, 0, 0, 0)
