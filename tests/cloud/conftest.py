import pytest

from tests.cloud.reference import Reference
from tests.cloud.seal import sealed
from tests.support.servers import Server


@pytest.fixture(scope="module", autouse=True)
def nowhere():
    with sealed() as address:
        yield address


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    with Server() as images:
        with sealed():
            made = Reference(tmp_path_factory.mktemp("reference"), images)
        yield made
