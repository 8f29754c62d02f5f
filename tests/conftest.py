import json
import os
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import settings
from safetensors import safe_open

from imgsum.engine.garbage import collect_less_often, keep_freed_memory
from imgsum.models.hub import model_files

# Google's auth code would otherwise probe the metadata address.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

# As the command does.
collect_less_often()
keep_freed_memory()

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The groups of tests that take over half a minute, the longest first.
LONGEST = [
    *("pipeline", "catalog", "export", "cloud", "report", "extract", "llm", "filters"),
    *("released", "summarizer", "tagger_training"),
]


@pytest.fixture(scope="session", autouse=True)
def tagger_encoder():
    """Every scan needs it, so it is downloaded before any test closes the network. The file is
    read without torch, which takes seconds to import."""
    with safe_open(files("imgsum.models.tagger") / "tagger.safetensors", "numpy") as tagger:
        model_files(json.loads(tagger.get_tensor("about").tobytes())["encoder"])


@pytest.fixture(scope="session", autouse=True)
def quick_start_up():
    from tests.support import start_up

    with pytest.MonkeyPatch.context() as patch, closing(start_up.SpareScanners(patch)):
        start_up.remember_signatures(patch)
        start_up.remember_templates(patch)
        yield


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the evaluation data (../shared) is absent")
    return SHARED


@pytest.fixture(scope="session")
def catalog_build(shared, tmp_path_factory):
    """The evaluation catalog built with the real models, a fifth of its sites held out."""
    import imgsum

    out = tmp_path_factory.mktemp("catalog")
    imgsum.build(shared / "data/catalog", out, {"split": {"validation": 0.0, "test": 0.2}})
    return out


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share an expensive fixture run in one process: by folder, or on real data."""
    for item in items:
        group = "catalog" if item.get_closest_marker("catalog") else item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(group))
    # The longest groups start first, so that no core is idle at the end.
    places = {group: place for place, group in enumerate(LONGEST)}
    items.sort(
        key=lambda item: places.get(item.get_closest_marker("xdist_group").args[0], len(places))
    )
