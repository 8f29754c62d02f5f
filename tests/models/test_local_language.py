from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from imgsum.models.hub import model_files
from imgsum.models.local_language import LocalLanguage, language_identity
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import LanguageSettings
from imgsum.schemas.text import TextFacts

MODEL = "dslim/bert-base-NER"
TEXTS = [
    "🎉 Boots from Angela Merkel in Berlin",
    "",
    "\ud800 hats sold in Paris",
    "Wool scarves knitted by hand in a small village near Edinburgh, Scotland",
    "Wool scarves knitted by hand in a village near Glasgow, Scotland",
]


def names(text, facts):
    return [(text[entity.start : entity.end], entity.label) for entity in facts.entities]


@pytest.fixture(scope="module")
def language():
    return LocalLanguage(LanguageSettings(model=MODEL))


def test_names_have_code_point_offsets(language):
    facts = language.annotate(TEXTS)
    assert names(TEXTS[0], facts[0]) == [("Angela Merkel", "PER"), ("Berlin", "LOC")]
    assert names(TEXTS[2], facts[2]) == [("Paris", "LOC")]
    assert language.annotate([]) == []


def test_an_answer_depends_on_no_batch_mate_or_thread(language):
    with ThreadPoolExecutor(3) as pool:
        alone = [facts for (facts,) in pool.map(language.annotate, ([text] for text in TEXTS))]
    assert language.annotate(TEXTS + TEXTS) == alone + alone


def test_a_huge_text_is_cut(language):
    text = "Shoes in Paris" + " " * 100_000 + "Berlin"
    (facts,) = language.annotate([text])
    assert names(text, facts) == [("Paris", "LOC")]


def test_without_a_model_no_text_holds_a_name():
    assert LocalLanguage(LanguageSettings()).annotate(TEXTS) == [TextFacts()] * len(TEXTS)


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
        LocalLanguage(save_pipeline(tmp_path, {}))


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
        LocalLanguage(LanguageSettings(model=str(tmp_path)))


def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(model_files(MODEL).folder / name)
    with pytest.raises(UsageError, match="has no tokenizer"):
        LocalLanguage(LanguageSettings(model=str(tmp_path)))


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_the_tags_are_those_of_transformers(tmp_path, kind):
    import torch
    from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

    torch.manual_seed(0)
    tags = dict(enumerate(["O", "S-PER", "S-ORG"]))
    tokenizer = AutoTokenizer.from_pretrained(model_files(MODEL).folder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3}
    config = AutoConfig.for_model(kind, id2label=tags, initializer_range=0.3, **sizes)
    model = AutoModelForTokenClassification.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["red hats from Paris", "a small wool coat for the winter", "one old oak table"]
    settings = LanguageSettings(model=str(tmp_path))
    for text, facts in zip(texts, LocalLanguage(settings).annotate(texts), strict=True):
        best = model(torch.tensor([tokenizer.encode(text)])).logits[0, 1:-1].argmax(1).tolist()
        tagged = zip(text.split(), best, strict=True)
        assert names(text, facts) == [(word, tags[tag][2:]) for word, tag in tagged if tag] != []


def test_the_identity_holds_only_what_changes_an_annotation():
    pinned = f"{MODEL}@{model_files(MODEL).revision}"
    same = LanguageSettings(model=pinned, precision="int8", batch_size=1, tagger="mine")
    assert language_identity(same) == language_identity(LanguageSettings(model=MODEL)) != {}
