import time
from collections import Counter

import apache_beam as beam
import pytest
from apache_beam.runners.portability.portable_runner import JobServiceHandle

import imgsum
from imgsum.engine.failures import one_line_errors
from imgsum.engine.runners import Runner
from imgsum.schemas.errors import DamagedWorkError, ImgsumError
from tests.cloud.services import portable_cluster
from tests.support import scripted
from tests.support.crawls import by_url, contents, rows


@pytest.fixture(scope="module")
def cluster(nowhere, tmp_path_factory):
    with portable_cluster(tmp_path_factory.mktemp("cluster")) as options:
        yield options


class Broken:
    def __init__(self, settings):
        raise ImgsumError("the model is out of order")


def test_the_reference_crawl_has_drops_in_every_job_and_rows_in_every_split(reference):
    groups = by_url(reference.out, "groups")
    assert len(groups) == 5
    gloves = next(group for url, group in groups.items() if url.endswith("/gloves"))
    assert len(gloves["images"]) == 6
    assert {shard.split for shard in reference.manifest.shards} == {"train", "validation", "test"}
    reasons = {row["reason"] for row in rows(reference.out, "audit")}
    assert reasons >= {
        *("not_shopping", "fetch_refused", "unsafe", "ungrounded"),
        *("blocked", "duplicate", "held_out_photo"),
    }


def test_a_default_local_run_listens_on_nothing(reference):
    assert reference.listeners == set()


def test_an_external_worker_pool_gives_the_rows_of_a_local_run(
    reference, cluster, tmp_path, monkeypatch
):
    submitted, submit = [], JobServiceHandle.submit
    monkeypatch.setattr(
        JobServiceHandle, "submit", lambda self, job: submitted.append(job) or submit(self, job)
    )
    monkeypatch.chdir(tmp_path)
    reference.build("out", *cluster)
    assert contents(tmp_path / "out") == reference.contents
    assert sum(_count_flattens_that_suit_flink(job.components) for job in submitted) > 20


def _count_flattens_that_suit_flink(graph):
    leaves = [step for step in graph.transforms.values() if not step.subtransforms]
    readers = Counter(name for step in leaves for name in step.inputs.values())
    flattens = [step for step in leaves if step.spec.urn == "beam:transform:flatten:v1"]
    for step in flattens:
        ends = [*step.inputs.values(), *step.outputs.values()]
        assert len({graph.pcollections[name].coder_id for name in ends}) == 1, step.unique_name
        assert {readers[name] for name in step.inputs.values()} == {1}, step.unique_name
    return len(flattens)


def test_a_remote_workers_error_is_one_line(reference, cluster, tmp_path):
    settings = scripted.settings(language={"backend": "tests.cloud.test_portable:Broken"})
    with pytest.raises(ImgsumError, match=r"^the model is out of order\Z"):
        imgsum.scan(reference.crawl, tmp_path, settings, beam_options=cluster)


def test_a_job_outlasts_the_job_servers_timeout_and_its_error_keeps_its_kind(cluster, caplog):
    def slow(_):
        time.sleep(2)
        raise DamagedWorkError("a pack is damaged")

    runner = Runner((*cluster, "--job_server_timeout=1"), "portable")
    job = runner.pipeline("slow", "out") | beam.Impulse() | beam.Map(slow)
    with pytest.raises(DamagedWorkError, match=r"^a pack is damaged\Z"), one_line_errors():
        runner.run(job.pipeline)
    assert "Traceback" not in caplog.text


def test_retried_bundles_double_nothing(reference, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRIPTED_LOG", str(tmp_path / "asked"))
    reference.build(tmp_path / "out", "--direct_runner_bundle_repeat=1", workers=1)
    assert contents(tmp_path / "out") == reference.contents
    asked = (tmp_path / "asked").read_text().splitlines()
    assert len(asked) == len(set(asked)) > 30
