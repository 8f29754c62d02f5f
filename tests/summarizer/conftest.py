import pytest
import torch

from imgsum.summarizer.training import train
from tests.summarizer.builds import make_build, tiny


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Tiny networks gain nothing from threads, and crawl when the cores are busy."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return make_build(tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="session")
def model(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(build, folder, settings=tiny(), progress=False)
    return str(folder)
