import numpy as np
import pytest

from imgsum.schemas.errors import UsageError
from imgsum.schemas.vision import EmbeddingModel
from imgsum.summarizer import baselines
from imgsum.summarizer.dataset import Dataset, Example
from imgsum.summarizer.evaluation import evaluate
from imgsum.summarizer.summarizer import Summarizer
from tests.summarizer.builds import EMBEDDING, make_build


def test_the_model_stands_beside_its_baselines(model, build):
    result = evaluate(model, build)
    exact = {name: scores.exact for name, scores in result.scores.items()}
    assert exact == {"model": 1, "commonest": 0.25, "nearest": 1}
    assert result.predictions[2] == {
        "id": "test-2",
        "reference": "wedding bands",
        "model": "wedding bands",
        "commonest": "boots",
        "nearest": "wedding bands",
    }


def test_the_nearest_group_is_found_across_batches():
    groups = np.random.default_rng(0).normal(size=(1200, 3, 8)).astype(np.float32)
    training = (Example("", str(i), photos) for i, photos in enumerate(groups))
    wanted = np.stack([baselines.direction(groups[i] * 2) for i in (1100, 3, 600)])
    assert baselines.nearest(wanted, training) == ["1100", "3", "600"]


def test_shuffling_reorders_each_groups_own_photos(model, build):
    seen = []

    class Watched(Summarizer):
        def summarize_embeddings(self, groups):
            seen.extend(groups)
            return super().summarize_embeddings(seen)

    evaluate(Watched(model), build, shuffle=True)
    stored = [group.photos.tolist() for group in Dataset(build).groups("test")]
    assert [group.tolist() for group in seen] != stored
    assert [sorted(group.tolist()) for group in seen] == [sorted(group) for group in stored]


def test_an_empty_split_is_named(model, build):
    with pytest.raises(UsageError, match=r"validation split .* is empty.*test has 12"):
        evaluate(model, build, split="validation")


def test_a_build_without_training_groups_has_no_baselines(model, tmp_path):
    assert list(evaluate(model, make_build(tmp_path, train=0, seed=1)).scores) == ["model"]


@pytest.mark.parametrize(
    "other",
    [
        EmbeddingModel("other", EMBEDDING.revision, 160),
        EmbeddingModel(EMBEDDING.name, "2" * 40, 160),
        EmbeddingModel(EMBEDDING.name, EMBEDDING.revision, 224),
    ],
)
def test_data_embedded_with_another_model_is_refused(model, tmp_path, other):
    with pytest.raises(UsageError, match=r"was embedded with .* but the model was trained on"):
        evaluate(model, make_build(tmp_path, embedding=other))
