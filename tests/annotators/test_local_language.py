from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from imgsum.annotators.local_language import LocalLanguage, language_identity
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import LanguageSettings

TEXTS = [
    "🎉 Boots from Angela Merkel in Berlin",
    "",
    "\ud800 hats sold in Paris",
    "Fucking great socks",
    "Wool scarves knitted by hand in a small village near Edinburgh, Scotland",
    "Wool scarves knitted by hand in a village near Glasgow, Scotland",
]


def names(text, facts):
    return [(text[entity.start : entity.end], entity.label) for entity in facts.entities]


@pytest.fixture(scope="module")
def language():
    return LocalLanguage(LanguageSettings())


def test_names_have_code_point_offsets(language):
    facts = language.annotate(TEXTS)
    assert names(TEXTS[0], facts[0]) == [("Angela Merkel", "PER"), ("Berlin", "LOC")]
    assert names(TEXTS[2], facts[2]) == [("Paris", "LOC")]
    assert [fact.profane for fact in facts] == [False, False, False, True, False, False]
    assert language.annotate([]) == []


def test_an_answer_depends_on_no_batch_mate_or_thread(language):
    with ThreadPoolExecutor(3) as pool:
        alone = [facts for (facts,) in pool.map(language.annotate, ([text] for text in TEXTS))]
    assert language.annotate(TEXTS + TEXTS) == alone + alone


def test_fp32_finds_the_same_clear_names(language):
    exact = LocalLanguage(LanguageSettings(precision="fp32")).annotate(TEXTS)
    fast = language.annotate(TEXTS)
    assert list(map(names, TEXTS, exact)) == list(map(names, TEXTS, fast))


def test_a_huge_text_is_cut_for_the_model_but_not_for_profanity(language):
    text = "Shoes in Paris" + " " * 100_000 + "shit"
    (facts,) = language.annotate([text])
    assert (names(text, facts), facts.profane) == ([("Paris", "LOC")], True)


def save_pipeline(folder, patterns):
    nlp = spacy.blank("en")
    if patterns:
        rules = [{"label": label, "pattern": text} for text, label in patterns.items()]
        nlp.add_pipe("entity_ruler").add_patterns(rules)
    nlp.to_disk(folder)
    return LanguageSettings(model=f"spacy:{folder}")


def test_a_spacy_pipeline_gives_names_but_not_amounts(tmp_path):
    settings = save_pipeline(tmp_path, {"Pike": "ORG", "two": "CARDINAL"})
    text = "two hats by Pike"
    for facts in LocalLanguage(settings).annotate([text, text + "!"]):
        assert names(text, facts) == [("Pike", "ORG")]


def test_the_revision_follows_the_pipeline(tmp_path):
    first = language_identity(save_pipeline(tmp_path, {"Pike": "ORG"}))
    assert language_identity(save_pipeline(tmp_path, {"Alder": "ORG"})) != first


def test_a_pipeline_that_finds_no_entities_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no component that finds entities"):
        LocalLanguage(save_pipeline(tmp_path, {})).warm()


@pytest.mark.parametrize("model", ["spacy:en_absent_sm", "spacy:", "/no/such/folder"])
def test_a_missing_model_gets_one_line(model):
    with pytest.raises(UsageError, match=r"\A[^\n]*neither[^\n]*\Z"):
        language_identity(LanguageSettings(model=model))


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    config = BertConfig(vocab_size=8, hidden_size=12, num_hidden_layers=1, intermediate_size=8)
    BertModel(config).save_pretrained(tmp_path)
    BertTokenizer().save_pretrained(tmp_path)
    with pytest.raises(UsageError, match="not trained to classify tokens"):
        LocalLanguage(LanguageSettings(model=str(tmp_path))).warm()
