import pytest

from tests.cloud.seal import sealed
from tests.models.google.servers import Google


@pytest.fixture
def google():
    with sealed(), Google() as servers:
        yield servers
