"""Scoring a file of answers, with the real sentence encoder."""

import json

import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.schemas.errors import UsageError
from imgsum.summarizer.predictions_file import read_predictions
from imgsum.summarizer.semantic import SentenceEncoder


@pytest.fixture(scope="module")
def encoder():
    return SentenceEncoder()


@pytest.fixture(autouse=True)
def loaded_once(encoder, monkeypatch):
    monkeypatch.setattr("imgsum.summarizer.semantic.SentenceEncoder", lambda: encoder)


def written(path, answers):
    path.write_text("".join(json.dumps({"id": i, "summary": s}) + "\n" for i, s in answers.items()))
    return str(path)


def test_a_baselines_answers_get_its_scores(model, build, tmp_path, capsys):
    own = imgsum.evaluate(model, build)
    answers = {row["id"]: f' "{row["commonest"].title()}."' for row in own.predictions}
    file = written(tmp_path / "a", answers)
    assert main(["evaluate", "--predictions", file, build, "--json"]) == 0
    out, err = capsys.readouterr()
    scores, expected = json.loads(out)["scores"]["predictions"], own.scores["commonest"]
    assert (scores["cider"], scores["rouge_l"]) == (expected.cider, expected.rouge_l)
    assert scores["exact"] == 0.25 < scores["semantic"] < 1 and err == ""


def test_missing_ids_score_nothing_and_are_named_with_unknown_ones(build, tmp_path, capsys):
    answers = {"test-0": "boots", "test-4": "boots", "test-8": "boots", "test-1": None, "x\n": "a"}
    file = written(tmp_path / "a", answers)
    result = imgsum.evaluate_predictions(file, build)
    assert (len(result.missing), result.unknown) == (9, ["x"])
    assert result.scores["predictions"].semantic == pytest.approx(0.25)
    assert main(["evaluate", build, "--predictions", file]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[1].split()[-2:] == ["25%", "0.250"]
    assert "9 of 12 ids: test-1, test-2, test-3, test-5, test-6 and 4 more" in err
    assert "not scored: x" in err


def test_a_synonym_or_a_translation_beats_other_goods(encoder):
    close = [encoder.similarity([text], ["sofas"]) for text in ("couches", "Sofás", "hammers")]
    assert min(close[:2]) > close[2] + 0.2


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('{"id": "a", "summary": "café\u2028"}\r\n\r\n{"ID": " B", "Summary": "b"}', "utf-8-sig"),
        (
            '[\n{"id": "a",\n "summary": "café\u2028", "x": 1},{"id":"b","summary":"b"}]',
            "utf-16",
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "a").write_text(text, encoding)
    assert read_predictions(str(tmp_path / "a")) == {"a": "café\u2028", "b": "b"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no summary"),
        ("id,summary\na,boots", "line 1 is not valid JSON"),
        ('{"id": "a", "summary": "b"}\n\n{"id": "c", "text": "d"}', 'line 3 has no "summary"'),
        ('{"id": "a", "summary": ["b"]}', "should be strings"),
        ('{"id": "a", "summary": "b"}\n{"id": "a", "summary": "c"}', "line 2 gives a second"),
        ('{"id": "train-1", "summary": "b"}', "pass --split train"),
        ('{"id": "a", "summary": "b"}', "no split has any of them, such as a"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(build, tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(UsageError, match=message):
        imgsum.evaluate_predictions(tmp_path / "a", build)
