import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to

import imgsum
from examples import own_pipeline
from imgsum.schemas.drops import Kind
from imgsum.schemas.samples import Sample
from imgsum.transforms import RemoveBlocked
from tests.released import own_pipeline_0_1_0
from tests.support import scripted
from tests.support.crawls import Crawl, listing, rows


@pytest.mark.parametrize("example", [own_pipeline, own_pipeline_0_1_0])
def test_the_example_publishes_no_page_that_opted_out_or_was_superseded(tmp_path, example):
    with Crawl(tmp_path / "old.warc.gz") as old:
        old.shop("https://alder.example/boots", "boots")
        old.shop("https://birch.example/mugs", "mugs")
        old.shop("https://cedar.example/lamps", "lamps")
        old.shop("https://damson.example/sale", "rugs")
    with Crawl(tmp_path / "new.warc.gz", "2026-06-01T00:00:00Z") as new:
        new.page("https://birch.example/mugs", listing("mugs", []), [("X-Robots-Tag", "noai")])
        rules = b"User-agent: *\nContent-Signal: ai-train=no\nAllow: /\n"
        new.response("https://cedar.example/robots.txt", rules, "text/plain")
        new.page("https://damson.example/sale", "<html><title>The sale is over</title></html>")
    settings = imgsum.Settings.model_validate(scripted.settings())
    with beam.Pipeline("FnApiRunner") as pipeline:
        inputs = [str(old.path), str(new.path)]
        example.build_groups(pipeline, inputs, str(tmp_path / "out"), settings)
    assert [group["summary"] for group in rows(tmp_path / "out", "groups")] == ["boots"]


def test_workers_read_a_block_list_again_for_each_pipeline(tmp_path):
    block = tmp_path / "block.txt"
    urls = [f"https://{site}.example/boots" for site in ("alder", "birch")]
    samples = [Sample(Kind.GROUP, url, url, url, "Boots") for url in urls]
    # Both are laid out first, since a cluster's workers see none of that.
    pipelines = [beam.Pipeline("FnApiRunner") for _ in urls]
    for pipeline, url in zip(pipelines, urls, strict=True):
        inputs = pipeline | beam.Create(samples), pipeline | "Probes" >> beam.Create([])
        dropped = (inputs | RemoveBlocked(str(block), imgsum.Settings()))["dropped"]
        pages = dropped | beam.FlatMap(lambda r: [r.url] if r.reason == "blocked" else [])
        assert_that(pages, equal_to([url]))
    for pipeline, url in zip(pipelines, urls, strict=True):
        block.write_text(url)
        pipeline.run().wait_until_finish()
