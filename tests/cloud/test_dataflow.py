import apache_beam as beam
import pytest

import imgsum
from imgsum import recipe
from imgsum.engine import cluster_jobs
from imgsum.engine.runners import choose_runner
from imgsum.schemas.errors import ImgsumError, UsageError
from tests.cloud import stores
from tests.cloud.dataflow import Dataflow
from tests.support import scripted


@pytest.fixture(scope="module")
def gcs(nowhere):
    with stores.gcs() as bucket:
        yield bucket


@pytest.fixture(scope="module")
def crawl(gcs, reference):
    return gcs.use().upload(reference.crawl, "crawl")


@pytest.fixture
def dataflow():
    with Dataflow() as service:
        yield service


class Buggy:
    def __init__(self, settings):
        raise ZeroDivisionError("a bug")


def test_every_stage_is_a_job_and_together_they_give_the_local_rows(
    reference, gcs, crawl, dataflow, tmp_path
):
    flags = [*dataflow.flags, "--job_name=shops", "--max_num_workers=7"]
    first = reference.build(f"{gcs.url}/built", *flags, crawl=crawl)
    reference.assert_same_elsewhere(gcs.download("built", tmp_path))
    names = [job["name"] for job in dataflow.jobs]
    stages = {name.removeprefix("shops-").rpartition("-")[0] for name in names}
    assert stages == {job.name for job in recipe.BUILD} - {"steps"}  # It has no custom step.
    assert len(set(names)) == len(names)
    pools = [job["environment"]["workerPools"][0] for job in dataflow.jobs]
    assert {pool["autoscalingSettings"]["maxNumWorkers"] for pool in pools} == {7}

    assert reference.build(f"{gcs.url}/built", *flags, crawl=crawl) == first
    assert len(dataflow.jobs) == len(names)


def test_a_failed_job_is_one_line(gcs, crawl, dataflow):
    settings = scripted.settings(language={"backend": "tests.cloud.test_dataflow:Buggy"})
    with pytest.raises(
        ImgsumError, match=r"^the runner's job ended as FAILED \(Zero.*a bug\); .*\Z"
    ):
        imgsum.scan(crawl, f"{gcs.url}/failed", settings, beam_options=dataflow.flags)


def test_a_job_waits_for_its_name(gcs, dataflow, monkeypatch, capsys):
    monkeypatch.setattr(cluster_jobs, "_NAME_PAUSE_SECONDS", 0)
    monkeypatch.setattr(cluster_jobs, "_NAME_ATTEMPTS", 1)
    runner = choose_runner(dataflow.flags, None)

    def run(times_taken):
        dataflow.name_taken = times_taken
        runner.run((runner.pipeline("pages", gcs.url) | beam.Impulse()).pipeline)

    run(times_taken=1)
    assert len(dataflow.jobs) == 1
    assert "Waiting for Dataflow's earlier job imgsum-pages" in capsys.readouterr().err
    with pytest.raises(ImgsumError, match=r"^Dataflow's job imgsum-pages\w+ is still active"):
        run(times_taken=2)


def test_a_refused_job_is_one_line(reference, gcs, crawl, dataflow):
    dataflow.refusal = "Dataflow API has not been used in project test-project"
    with pytest.raises(ImgsumError, match=rf"^[^\n]*{dataflow.refusal}[^\n]*\Z"):
        reference.build(f"{gcs.url}/refused", *dataflow.flags, crawl=crawl)


@pytest.mark.parametrize(
    "flag", ["--project", "--region", "--temp_location", "--sdk_container_image"]
)
def test_a_missing_option_is_named(reference, gcs, crawl, dataflow, flag):
    flags = [given for given in dataflow.flags if not given.startswith(flag)]
    with pytest.raises(UsageError, match=f"^DataflowRunner needs {flag}[^,]*$"):
        reference.build(f"{gcs.url}/unused", *flags, crawl=crawl)


def test_a_local_path_is_refused(reference, gcs, dataflow):
    with pytest.raises(UsageError, match="cannot reach the local path"):
        reference.build(f"{gcs.url}/unused", *dataflow.flags)
    assert not dataflow.requests
