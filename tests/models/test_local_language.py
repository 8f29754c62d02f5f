from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from imgsum.models.hub import model_files
from imgsum.models.local_language import LocalLanguage, language_identity, released_identities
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


def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(model_files(LanguageSettings().model).folder / name)
    with pytest.raises(UsageError, match="has no tokenizer"):
        LocalLanguage(LanguageSettings(model=str(tmp_path))).warm()


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_the_tags_are_those_of_transformers(tmp_path, kind):
    import torch
    from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

    torch.manual_seed(0)
    tags = dict(enumerate(["O", "S-PER", "S-ORG"]))
    tokenizer = AutoTokenizer.from_pretrained(model_files(LanguageSettings().model).folder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 3}
    config = AutoConfig.for_model(kind, id2label=tags, initializer_range=0.3, **sizes)
    model = AutoModelForTokenClassification.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["red hats from Paris", "a small wool coat for the winter", "one old oak table"]
    settings = LanguageSettings(model=str(tmp_path), precision="fp32")
    for text, facts in zip(texts, LocalLanguage(settings).annotate(texts), strict=True):
        best = model(torch.tensor([tokenizer.encode(text)])).logits[0, 1:-1].argmax(1).tolist()
        tagged = zip(text.split(), best, strict=True)
        assert names(text, facts) == [(word, tags[tag][2:]) for word, tag in tagged if tag] != []


def test_the_identity_holds_only_what_changes_an_annotation():
    default = LanguageSettings()
    identity = language_identity(default)
    revision = model_files(default.model).revision
    same = LanguageSettings(
        model=f"{default.model}@{revision}", precision=identity["precision"], batch_size=1
    )
    assert language_identity(same) == identity
    both = [language_identity(LanguageSettings(precision=name)) for name in ("int8", "fp32")]
    assert both.count(identity) == 1


def test_annotations_of_format_1_are_found_under_their_identity():
    name = LanguageSettings().model
    revision = model_files(name).revision
    stored = {"model": name, "revision": f"{revision}+1fd477a7", "precision": "auto"}
    assert stored in released_identities(LanguageSettings())
    assert stored in released_identities(LanguageSettings(model=f"{name}@{revision}"))
    assert stored | {"precision": "fp32"} in released_identities(LanguageSettings(precision="fp32"))
