"""Rate, money and resuming, on the transform that pays and no other."""

from contextlib import closing

import apache_beam as beam
import pytest

from imgsum import transforms
from imgsum.engine.cache import AnnotatedOnce
from imgsum.engine.failures import one_line_errors
from imgsum.engine.runners import choose_runner
from imgsum.engine.tables import Generate
from imgsum.models.backends import language_backend
from imgsum.schemas.errors import ImgsumError
from imgsum.transforms.common import paid
from imgsum.transforms.common.annotate import BackendCache, text_request

PORTABLE = [
    "--runner=PortableRunner",
    "--job_endpoint=embed",
    "--environment_type=beam:env:embedded_python:v1",
]


@pytest.fixture
def paying(google, tmp_path):
    def run(texts, *flags, retry_failed=False, **options):
        backend, root = language_backend(google.settings(**options)), str(tmp_path)
        annotated = AnnotatedOnce(
            BackendCache(root, backend, int(retry_failed)), lambda t: [text_request(t)]
        )
        with one_line_errors(), closing(choose_runner(flags, 1)) as runner:
            pipeline = runner.pipeline("paid", root)
            _ = pipeline | Generate(lambda: texts) | annotated
            runner.run(pipeline)

    return run


def titles(count):
    return [f"Boots {n}" for n in range(count)]


@pytest.mark.parametrize("flags", [[], PORTABLE], ids=["local", "portable"])
def test_the_lanes_together_keep_to_the_rate(google, paying, flags):
    paying(titles(130), *flags, lanes=4, texts_a_minute=6000.0)
    assert sorted(google.billed["entities"]) == sorted(titles(130))
    # Each lane's first request goes at once.
    assert google.requests[-1] - google.requests[0] >= (130 - 4) / 100


def test_a_fatal_error_loses_no_annotation(google, paying):
    google.budget = 25
    with pytest.raises(ImgsumError, match="cannot use Google's Natural Language API"):
        paying(titles(70))
    google.budget = None
    paying(titles(70), "--direct_runner_bundle_repeat=1")
    assert sorted(google.billed["entities"]) == sorted(titles(70))


def test_annotations_are_stored_while_a_unit_is_under_way(google, paying, tmp_path, monkeypatch):
    monkeypatch.setattr(paid, "_COMMIT_SECONDS", 0)
    stored, backend = [], language_backend(google.settings())
    google.on_request = lambda: stored.append(BackendCache(str(tmp_path), backend).size())
    paying(titles(4), lanes=1)
    assert stored == [0, 1, 2, 3]


def test_only_retry_failed_asks_again_and_only_what_failed(google, paying):
    paying(["Unanswerable", "Boots"], retries=0)
    google.recovered = True
    paying(["Unanswerable", "Boots", "Hats"])
    assert google.billed["entities"] == ["Boots", "Hats"]
    paying(["Unanswerable", "Boots", "Hats"], retry_failed=True)
    assert google.billed["entities"] == ["Boots", "Hats", "Unanswerable"]


def test_the_public_transform_keeps_to_the_cap(google, tmp_path):
    backend = transforms.language_backend(google.settings(max_dollars=0.01))
    with (
        pytest.raises(Exception, match=r"past google\.max_dollars"),
        beam.Pipeline("FnApiRunner") as pipeline,
    ):
        requests = pipeline | beam.Create(titles(70)) | beam.Map(text_request)
        _ = requests | transforms.Annotate(str(tmp_path), backend)
    assert not google.billed


def test_the_public_vision_back_end_is_googles_when_the_settings_say_so(google):
    assert transforms.vision_backend(google.settings()).identity["backend"] == "google"
