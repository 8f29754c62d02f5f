"""Single jobs on the same cluster."""

import hashlib
import subprocess
from dataclasses import replace

import apache_beam as beam
import pytest

from imgsum import Settings
from imgsum.engine.jobs import Checkpoint, run_job
from imgsum.engine.runners import choose_runner
from imgsum.engine.tables import Generate
from imgsum.engine.transform import Spread
from imgsum.models.backends import vision_backend
from imgsum.schemas.drops import Kind
from imgsum.schemas.samples import Photo, Sample
from imgsum.storage.packs import PackWriter
from imgsum.transforms.common.annotate import BackendCache, photo_questions
from imgsum.transforms.splits import Deduplicate
from tests.support import scripted
from tests.support.crawls import photo

PAGES = 100_000


@pytest.fixture
def counts_of(cluster, tmp_path):
    def run(lay_out):
        runner = choose_runner(cluster.flags, None)
        return run_job(runner, Checkpoint.fresh(str(tmp_path), "test"), "Testing", lay_out).counts

    return run


def test_one_photo_on_a_hundred_thousand_pages(counts_of, tmp_path):
    """Through the two joins that bring every sample of a photo to one worker."""
    with PackWriter(str(tmp_path), "logo.pack") as pack:
        jpeg = photo("boots")
        sha256 = hashlib.sha256(jpeg).hexdigest()
        logo = Photo("https://cdn.example/logo.jpg", sha256, 160, 120, pack.add(jpeg))
    cache = BackendCache(str(tmp_path), vision_backend(Settings(**scripted.settings())))

    def pairs(half):
        for n in range(half, PAGES, 2):
            url = f"https://shop{n:06}.example/collections/boots"
            pair = Sample(Kind.PAIR, f"{n:032}", f"{n:032}", url, "Red Boots", photos=[logo])
            yield sha256, (pair, photo_questions(pair)[0])

    def labelled(pair, annotation):
        return replace(pair, photos=[replace(logo, labels=annotation.labels)])

    def lay_out(plan):
        requests = plan.pipeline | Generate(lambda: range(2)) | Spread() | beam.FlatMap(pairs)
        outcomes = requests | cache.annotated() | beam.MapTuple(labelled) | Deduplicate()
        plan.count(
            "Kept", outcomes["kept"], lambda s: [(f"{s.page_url[8:18]} {s.photos[0].labels[0]}", 1)]
        )
        plan.count("Dropped", outcomes["dropped"], lambda row: [(row.reason, 1)])

    assert counts_of(lay_out) == {"shop000000 boots": 1, "duplicate": PAGES - 1}
    assert cache.size() == 1


def test_a_job_that_flink_does_not_retry_is_submitted_again(cluster, tmp_path, capsys):
    def fails_once(_):
        if not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise ConnectionResetError

    # Only Flink's streaming translation lets a job switch off the cluster's restart strategy.
    flags = "--use_data_stream_for_batch", "--number_of_execution_retries=0"
    runner = choose_runner([*cluster.flags, *flags], None)
    job = runner.pipeline("unretried", str(tmp_path)) | beam.Impulse() | beam.Map(fails_once)
    runner.run(job.pipeline)
    assert capsys.readouterr().err.count("no restart strategy: running it again") == 1


def test_further_jobs_load_no_further_classes(cluster, counts_of):
    """Beam's classes take 27 MB of a task manager's metaspace each time that they are loaded."""

    def metaspace_after_a_job():
        def lay_out(plan):
            rows = plan.pipeline | Generate(lambda: range(10)) | Spread()
            plan.count("Rows", rows, lambda _: [("rows", 1)])

        assert counts_of(lay_out) == {"rows": 10}
        flink = {n: p for n, p in cluster.processes.items() if "manager" in n and p.poll() is None}
        return {name: metaspace_megabytes(process.pid) for name, process in flink.items()}

    first, _, third = (metaspace_after_a_job() for _ in range(3))
    assert all(third[name] - first[name] < 10 for name in first), (first, third)


def metaspace_megabytes(pid):
    table = subprocess.check_output(["jstat", "-gc", str(pid)], text=True)
    used = dict(zip(*map(str.split, table.splitlines()[-2:]), strict=True))["MU"]
    return float(used.replace(",", ".")) / 1024
