"""One cluster for all of `make test-flink`. `make test` skips files that are named check_*."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from deploy.flink.cluster import Cluster
from deploy.flink.jars import class_path
from tests.cloud.reference import Reference
from tests.cloud.seal import REPOSITORY, sealed
from tests.flink import witness as witnessing
from tests.support.crawls import Crawl, listing, photo
from tests.support.servers import Server, reply

GOODS = ["boots", "hats", "bags", "socks", "belts", "lamps", "gloves", "chairs", "mugs", "rugs"]


@pytest.fixture(scope="session")
def seal():
    class_path()  # The one download comes first.
    with sealed():
        yield


@pytest.fixture(scope="session")
def witness(seal, tmp_path_factory):
    folder = tmp_path_factory.mktemp("witness")
    os.environ[witnessing.FOLDER] = str(folder)
    os.environ["PYTHONPATH"] = f"{Path(__file__).parent / 'startup'}{os.pathsep}{REPOSITORY}"
    return witnessing.Witness(folder)


@pytest.fixture(scope="session")
def cluster(witness, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="session")
def reference(witness, tmp_path_factory):
    """The crawl that reaches every rule, with enough files and hosts for two machines to share."""
    folder = tmp_path_factory.mktemp("reference")
    with ExitStack() as servers:
        for number, goods in enumerate(GOODS):
            host = servers.enter_context(Server(host=f"127.0.0.{number + 2}"))
            host.routes.update({f"/{n}.jpg": reply(photo(goods, f"far{n}")) for n in range(6)})
            with Crawl(folder / f"crawl/{goods}.warc") as crawl:
                crawl.shop(f"https://{goods}.example/near", goods)
                sources = [host.url(f"/{n}.jpg") for n in range(6)]
                crawl.page(host.url("/far"), listing(goods, sources))
        yield Reference(folder, servers.enter_context(Server()))


@pytest.fixture
def launched(cluster, reference, witness, tmp_path):
    """Starts the reference build on the cluster, as a process that can be sent signals."""

    @contextmanager
    def launch(out):
        config = tmp_path / "settings.toml"
        config.write_text(_toml(reference.settings))
        build = ["build", reference.crawl, "--out", out, "--config", config, *cluster.flags]
        command = [sys.executable, "-c", _COMMAND, *build]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield process
            finally:
                process.kill()
                witness.release()

    return launch


# A process that is started in the background inherits a deaf ear for Ctrl-C.
_COMMAND = """
import signal, sys
from imgsum.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main())
"""


def _toml(settings, prefix=""):
    return "".join(
        _toml(value, f"{name}.")
        if isinstance(value, dict)
        else f"{prefix}{name} = {json.dumps(value)}\n"
        for name, value in settings.items()
    )
