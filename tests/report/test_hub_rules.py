"""What the Hugging Face Hub and Croissant ask of a release."""

import json

import mlcroissant
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from imgsum.report.licenses import card_license
from imgsum.storage.units import Unit
from imgsum.transforms import tables
from imgsum.transforms.common.sharding import shard_count


@pytest.mark.parametrize(
    ("typed", "hub_id"),
    [
        ("CC-BY-4.0", "cc-by-4.0"),
        (" CC BY-NC-SA 4.0", "cc-by-nc-sa-4.0"),
        ("cc_by_4", "cc-by-4.0"),
        ("Creative Commons Attribution-NoDerivatives 4.0 International", "cc-by-nd-4.0"),
        ("https://creativecommons.org/licenses/by-sa/4.0/deed.en", "cc-by-sa-4.0"),
        ("http://creativecommons.org/publicdomain/zero/1.0/", "cc0-1.0"),
        ("CC0", "cc0-1.0"),
        ("Apache License, Version 2.0", "apache-2.0"),
        ("https://www.apache.org/licenses/LICENSE-2.0", "apache-2.0"),
        ("https://spdx.org/licenses/MIT.html", "mit"),
        ("MIT licence", "mit"),
        ("GPLv3", "gpl-3.0"),
        ("ODbL-1.0", "odbl"),
        ("ODC-By 1.0", "odc-by"),
        ("The Unlicense", "unlicense"),
        ("OpenRAIL++", "openrail++"),
    ],
)
def test_a_licence_as_people_type_it(typed, hub_id):
    assert card_license(typed) == {"license": hub_id}


@pytest.mark.parametrize(
    ("typed", "rest"),
    [
        ("Proprietary", {"license_name": "proprietary"}),
        ("CC BY", {"license_name": "cc-by"}),
        ("CC-BY-5.0", {"license_name": "cc-by-5.0"}),
        ("Our Lab's terms (v2)", {"license_name": "our-lab-s-terms-v2"}),
        ("other", {"license_name": "other"}),
        (
            "https://lab.example/t",
            {"license_name": "other", "license_link": "https://lab.example/t"},
        ),
    ],
)
def test_a_licence_that_the_hub_does_not_know_is_other(typed, rest):
    assert card_license(typed) == {"license": "other", **rest}


@pytest.mark.parametrize(
    ("release", "hub_id", "stated"),
    [
        ({}, "other", {}),
        (
            {"license": "CC BY 4.0", "url": "https://me:secret@Lab.example/é", "creator": "A lab"},
            "cc-by-4.0",
            {
                "license": "https://spdx.org/licenses/CC-BY-4.0.html",
                "url": "https://lab.example/%C3%A9",
                "creator": {"@type": "sc:Organization", "name": "A lab"},
            },
        ),
        (
            {"license": "Ask us", "url": "https://<host>/", "creator": " ", "date": "2026-13-45"},
            "other",
            {"license": {"@type": "sc:CreativeWork", "name": "Ask us"}},
        ),
    ],
)
def test_croissant_states_only_what_is_valid(variant, release, hub_id, stated):
    folder = variant(release=release)
    described = json.loads((folder / "croissant.json").read_text())
    names = {"license", "url", "creator", "datePublished"} & described.keys()
    assert {name: described[name] for name in names} == stated
    metadata = mlcroissant.Dataset(folder / "croissant.json").metadata
    assert not metadata.issues.errors
    assert bool(metadata.license) == ("license" in stated)
    assert yaml.safe_load((folder / "README.md").read_text().split("---")[1])["license"] == hub_id


@given(st.lists(st.integers(1, 10**14), min_size=3, max_size=3), st.floats(1e-6, 1e3))
def test_no_table_has_more_shards_than_the_hub_takes(sizes, megabytes):
    sizes = dict(zip(["groups/train", "groups/validation", "groups/test"], sizes, strict=True))
    assert 3 <= sum(shard_count(series, sizes, megabytes) for series in sizes) <= 10_000


def test_shards_keep_their_size_below_that_limit():
    sizes = {"groups/train": 9_000 * 256 * 10**6, "alt_text/train": 10**14}
    assert shard_count("groups/train", sizes, 256) == 9_000


def test_nor_have_pages_and_audit():
    units = [Unit(str(n), {"others": 600_000, "audit": 600_000}) for n in range(25_000)]
    tasks = list(tables._tasks(units))
    for folder in ("pages/", "audit/"):
        written = [sources for name, sources in tasks if name.startswith(folder)]
        assert len(written) <= 10_000 and sum(map(len, written)) == len(units)
