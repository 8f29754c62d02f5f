"""What is wrong with a cluster job shows in one line, before any work."""

import signal
import sys

import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from imgsum.cli.main import main
from imgsum.engine.cluster_jobs import run_on_cluster
from tests.cloud.seal import NO_CREDENTIALS
from tests.support.crawls import Crawl


@pytest.fixture
def refusal(tmp_path, capsys):
    with Crawl(tmp_path / "shop.warc") as crawl:
        crawl.shop("https://shop.example/boots")

    def run(*flags, source=crawl.path, out=tmp_path / "out"):
        code = main(["scan", str(source), "--out", str(out), *flags])
        (line,) = capsys.readouterr().err.splitlines()
        assert not (tmp_path / "out").exists()
        return code, line.removeprefix("imgsum: ")

    return run


def test_an_unreachable_job_server(refusal, nowhere):
    flags = "--runner=PortableRunner", f"--job_endpoint={nowhere}", "--job_server_timeout=1"
    assert refusal(*flags) == (1, f"no job server answers at {nowhere}")
    assert refusal(flags[0]) == (2, "PortableRunner needs --job_endpoint=HOST:PORT")


@pytest.mark.parametrize("side", ["source", "out"])
@pytest.mark.parametrize(
    ("scheme", "module", "extra"), [("gs", "gcsfs", "gcp"), ("s3", "s3fs", "aws")]
)
def test_a_missing_extra(refusal, monkeypatch, side, scheme, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    advice = f"{scheme}:// needs an extra: pip install 'imgsum[{extra}]'"
    assert refusal(**{side: f"{scheme}://shops/folder"}) == (2, advice)


@pytest.mark.parametrize("side", ["source", "out"])
def test_missing_credentials_for_s3(refusal, monkeypatch, side):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    code, line = refusal(f"--s3_region_name=new-{side}", **{side: "s3://shops/folder"})
    assert (code, line.partition(": ")[0]) == (1, "no AWS credentials for s3://shops/folder")


def test_an_unreachable_bucket(refusal, nowhere):
    code, line = refusal(f"--s3_endpoint_url=http://{nowhere}", source="s3://shops/*.gz")
    assert code == 1
    assert line.startswith("cannot list s3://shops/*.gz: Could not connect")


def test_an_unknown_file_system(refusal):
    assert refusal(out="gcs://shops/out") == (2, "there is no file system for gcs://")


def test_missing_credentials_for_dataflow(refusal, monkeypatch, nowhere):
    monkeypatch.setenv(NO_CREDENTIALS, "1")
    code, line = refusal(
        "--runner=DataflowRunner",
        f"--dataflow_endpoint=http://{nowhere.replace('127.0.0.1', 'localhost')}",
        *("--project=test-project", "--region=us-central1", "--temp_location=gs://shops/temp"),
        "--sdk_container_image=registry.example/imgsum:test",
    )
    assert (code, line.partition(":")[0]) == (1, "no Google credentials for Dataflow")


@pytest.mark.parametrize("during", ["run", "wait_until_finish"])
def test_a_signal_cancels_the_job_even_while_it_is_submitted(during):
    class Job:
        options, cancelled = PipelineOptions([]), False

        def run(self, step="run"):
            if step == during:
                signal.raise_signal(signal.SIGTERM)
            return self

        def wait_until_finish(self):
            self.run("wait_until_finish")

        def cancel(self):
            self.cancelled = True

    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt):
        run_on_cluster(job := Job())
    assert job.cancelled
    assert signal.getsignal(signal.SIGTERM) is before
