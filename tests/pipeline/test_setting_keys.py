"""A changed setting never lets a build reuse work that was done under the old value.

No job runs and no model is loaded: the tests compare what decides reuse.
"""

import json
from dataclasses import replace
from functools import reduce
from operator import attrgetter, getitem
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

import imgsum
from imgsum import recipe
from imgsum.filters.block_list import BlockList, parse_block_list
from imgsum.models.backends import choose_backends
from imgsum.models.tagger.stored import StoredTagger
from imgsum.pipeline.execute import _key_of
from imgsum.pipeline.run import Call, plan_jobs, take_custom_steps
from imgsum.schemas.crawl import Part
from imgsum.schemas.removals import Removal
from imgsum.sources.index.sample import choose_pages
from imgsum.sources.index.slices import Index
from imgsum.sources.inputs import find_parts
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.removals import removing
from imgsum.transforms.common.step import SideStep
from tests.support.servers import CRAWL
from tests.support.url_index import capture, write_crawl

CHANGES_NO_ROW = {
    "input.rate": "paces requests",
    "input.contact": "goes into the User-Agent",
    "input.retries": "an input that cannot be read fails its job, and nothing is stored",
    "input.backoff": "the wait between those retries",
    "input.timeout": "the wait before those retries",
    "language.batch_size": "groups the model's work",
    "vision.batch_size": "groups the model's work",
    "vision.device": "where the model runs; the precision that it settles is in the identity",
    "google.max_dollars": "refuses a step before it starts",
    "google.prices.categories": "only for the estimate",
    "google.prices.entities": "only for the estimate",
    "google.prices.moderation": "only for the estimate",
    "google.prices.labels": "only for the estimate",
    "google.texts_a_minute": "paces requests",
    "google.photos_a_minute": "paces requests",
    "google.lanes": "paces requests",
    "google.retries": "what failed is tried again by --retry-failed",
    "google.backoff": "the wait between those retries",
    "google.timeout": "the wait before those retries",
    "google.language_endpoint": "another address of the same service",
    "google.vision_endpoint": "another address of the same service",
    "llm.url": "another address of the same model",
    "llm.key_variable": "gives access",
    "llm.batch_size": "groups the model's work, and answers that were paid for are kept",
    "llm.max_dollars": "refuses a step before it starts",
    "llm.prices.input": "only for the estimate",
    "llm.prices.output": "only for the estimate",
    "llm.requests_a_minute": "paces requests",
    "llm.lanes": "paces requests",
    "llm.retries": "what failed is tried again by --retry-failed",
    "llm.backoff": "the wait between those retries",
    "llm.timeout": "the wait before those retries",
    "release.license": "describes the dataset",
    "release.creator": "describes the dataset",
    "release.url": "describes the dataset",
    "release.date": "describes the dataset",
}
# The last job is never reused. Its keys must not hide that an earlier job lacks a setting.
ONLY_IN_THE_LAST_JOB = {
    "sites.max_groups",
    "output.format",
    "output.prompt",
    "output.pair_prompt",
    "output.tasks",
    "output.max_photos",
    "output.pixels",
    "output.shard_megabytes",
    "split.validation",
    "split.test",
    "split.validation_sites",
    "split.test_sites",
}

# `auto` would make the precision depend on the machine.
BASE = {
    "input.commoncrawl_url": "crawl",
    "language.model": "bert",
    "language.precision": "fp32",
    "vision.model": "siglip",
    "vision.precision": "fp32",
}
GOOGLE = {"language.backend": "google", "vision.backend": "google"}
LLM = {
    "language.backend": "llm",
    "llm.url": "http://localhost/v1",
    "llm.model": "tiny",
    "llm.prices.input": 1.0,
    "llm.prices.output": 1.0,
}
# What else must be set for a setting, or for a whole section, to apply.
NEEDS = {
    "fetch": {"fetch.enabled": True},
    "fetch.enabled": {},
    "feed": {"feed.encoding": "utf-8"},
    "output.tasks": {"output.format": "chat"},
    "google": GOOGLE,
    "llm": LLM,
    "input.max_pages": {"input.index": True},
    "input.seed": {"input.index": True},
    "safety.unsafe_labels": {"safety.classifier": "bert"},
}
# For the settings that `another_value` cannot vary by their type.
OTHER_VALUES = {
    "recipe": "full",
    "output.tasks": ["caption"],
    "languages": ["en", "fr"],
    "block": "new-entry.txt",
    "unblock": "remembered-entry.txt",
    "steps": ["examples.blur_and_measure:BlurAndMeasure"],
    "input.max_files": 1,
    "input.max_pages": 1,
    "input.commoncrawl_url": "mirror",
    "input.part_bytes": 1024,
    "feed.columns": {"name": "Artikel"},
    "feed.language": "de",
    "feed.encoding": "cp1251",
    "sites.max_groups": 1,
    "summary.method": "literal",
    "language.backend": "google",
    "language.tagger": "tagger.safetensors",
    "language.model": "other-bert",
    "language.precision": "int8",
    "llm.key_variable": "LLM_KEY",
    "llm.max_dollars": 1.0,
    "fetch.allow": ["127.0.0.0/8"],
    "fetch.hosts": {"alder.example": {"cap": 1}},
    "vision.backend": "google",
    "vision.model": "other-siglip",
    "vision.input_size": 224,
    "vision.device": "cpu",
    "vision.precision": "int8",
    "vision.vocabulary": "labels.txt",
    "safety.classifier": "bert",
    "google.adult": "possible",
    "google.max_dollars": 1.0,
    "output.format": "tfrecord",
    "release.license": "cc-by-4.0",
    "release.creator": "A lab",
    "release.url": "https://lab.example/",
    "release.date": "2026-01-01",
}
REMEMBERED = BlockList(dict.fromkeys(parse_block_list("ash.example", ""), Removal()))


def leaves(section, prefix=""):
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def another_value(value):
    match value:
        case bool():
            return not value
        case int():
            return value + 1
        case float():
            return value * 1.25
        case str():
            return f"{value}x"
        case list():
            return [*value, "alder.example"]
    pytest.fail("give this setting a value in OTHER_VALUES")


def settings_with(values):
    nested = imgsum.Settings().model_dump()
    for key, value in values.items():
        *sections, name = key.split(".")
        reduce(getitem, sections, nested)[name] = value
    return imgsum.Settings.model_validate(nested)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the values above name. A model's identity only hashes its weights."""
    folder = tmp_path_factory.mktemp("settings")
    for name in ("bert", "other-bert", "siglip", "other-siglip"):
        (folder / name).mkdir()
        (folder / name / "model.safetensors").write_text(name)
        config = {"model_type": name.removeprefix("other-"), "hidden_act": "gelu"}
        (folder / name / "config.json").write_text(json.dumps(config))
    listings = [capture(f"https://alder.example/collections/line-{n}") for n in range(30)]
    for name in ("crawl", "mirror"):
        write_crawl(folder / name, listings)
    replace(StoredTagger.read(None), layers=1).write(str(folder / "tagger.safetensors"))
    (folder / "labels.txt").write_text("".join(f"size {n} boots\n" for n in range(10)))
    (folder / "new-entry.txt").write_text("birch.example\n")
    (folder / "remembered-entry.txt").write_text("ash.example\n")
    return folder


def keys_by_job(settings):
    """As `run` and `execute` make them for a build into out/."""
    inputs, build = [f"commoncrawl:{CRAWL}"], Build("out", settings, runner=None)
    take_custom_steps(build, Call("build", inputs, "out", settings))
    if settings.input.index:
        build.parts = choose_pages(Index(inputs, settings, "out/work/index")).parts
    else:
        build.parts = find_parts(inputs, settings.input)
    if settings.feed.encoding:  # Only then, or the feed's key would hide what a crawl's lacks.
        build.parts.append(Part("feed:products.csv", "", feed_unit="work/feeds/0"))
    build.removing = removing("out", settings, [REMEMBERED])
    build.backends = choose_backends(settings, reads_photos=True)
    build.done = [SimpleNamespace(key="the job before the downloads")]
    return [
        [s._state(build) if isinstance(s, SideStep) else _key_of(s, build) for s in job.steps]
        for job in plan_jobs(recipe.BUILD, build)
    ]


SETTINGS = list(leaves(imgsum.Settings()))


@pytest.mark.parametrize("key", SETTINGS)
def test_a_setting_changes_a_key_unless_it_changes_no_row(key, folder, monkeypatch):
    monkeypatch.chdir(folder)
    base = BASE | NEEDS.get(key, NEEDS.get(key.partition(".")[0], {}))
    before = settings_with(base)
    old = attrgetter(key)(before)
    after = settings_with(base | {key: OTHER_VALUES.get(key) or another_value(old)})
    assert attrgetter(key)(after) != old

    (*reused, last), (*reused_after, last_after) = keys_by_job(before), keys_by_job(after)
    if key in CHANGES_NO_ROW:
        assert (reused, last) == (reused_after, last_after)
    elif key in ONLY_IN_THE_LAST_JOB:
        assert reused == reused_after and last != last_after
    else:
        assert reused != reused_after


def test_the_lists_name_only_settings():
    assert {*CHANGES_NO_ROW, *ONLY_IN_THE_LAST_JOB, *OTHER_VALUES} <= set(SETTINGS)
