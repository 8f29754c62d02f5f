"""A JobManager, TaskManagers, Beam's job server and a pool of Python workers, each a process."""

import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import requests
import yaml

from deploy.flink.jars import class_path

_REPOSITORY = Path(__file__).resolve().parents[2]
_HOST = "127.0.0.1"
_JAVA = [
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in ("java.lang", "java.util", "java.nio", "sun.nio.ch", "java.util.concurrent")
    ),
    # Python does the work, so Java should start quickly and leave it the cores.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    # Flink's own scripts set this limit.
    "-XX:MaxMetaspaceSize=256m",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
]
_START_SECONDS = 600


class Cluster(ExitStack):
    """Runs for the length of a `with` block. Logs and spilled shuffles go to `folder`."""

    def __init__(self, folder: Path, task_managers: int = 2, slots: int = 1) -> None:
        super().__init__()
        self.folder, self._task_managers, self._slots = folder.resolve(), task_managers, slots
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._class_path = class_path()
        self._rpc, self._rest, self._jobs, self._pool = _free_ports(4)

    @property
    def flags(self) -> list[str]:
        """The Beam options that send a build here."""
        return [
            "--runner=PortableRunner",
            f"--job_endpoint={_HOST}:{self._jobs}",
            "--environment_type=EXTERNAL",
            f"--environment_config={_HOST}:{self._pool}",
            f"--parallelism={self._task_managers * self._slots}",
            f"--sdk_worker_parallelism={self._slots}",
        ]

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self._configuration()))
        try:
            self._start_all()
        except BaseException:
            self.close()
            raise
        return self

    def get(self, path: str) -> Any:
        """From Flink's REST API."""
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            reply = session.get(f"http://{_HOST}:{self._rest}/{path}", timeout=120)
        reply.raise_for_status()
        return reply.json()

    def add_task_manager(self) -> None:
        name = f"taskmanager-{sum(name.startswith('task') for name in self.processes)}"
        main = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"
        self._flink(name, "-Xmx1g", main, f"-Dtaskmanager.resource-id={name}")

    def _start_all(self) -> None:
        main = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
        self._flink("jobmanager", "-Xmx1g", main)
        for _ in range(self._task_managers):
            self.add_task_manager()
        self._java(
            "jobserver",
            *("-Xmx1g", "JobServer", f"--flink-master={_HOST}:{self._rest}"),
            *(f"--job-host={_HOST}", f"--job-port={self._jobs}", "--artifact-port=0"),
            *("--expansion-port=-1", f"--artifacts-dir={self.folder / 'artifacts'}"),
        )
        self._start("workers", sys.executable, "-m", "deploy.flink.workers", str(self._pool))
        self._wait(lambda: self.get("overview")["taskmanagers"] == self._task_managers)
        for port in (self._jobs, self._pool):
            self._wait(lambda port=port: socket.create_connection((_HOST, port)).close() is None)

    def _configuration(self) -> dict[str, Any]:
        memory = {
            "task.heap.size": "896m",
            "framework.heap.size": "128m",
            "framework.off-heap.size": "128m",
            "managed.size": f"{512 * self._slots}m",
            "network.min": f"{128 * self._slots}m",
            "network.max": f"{128 * self._slots}m",
            "jvm-metaspace.size": "256m",
            "jvm-overhead.min": "192m",
            "jvm-overhead.max": "192m",
        }
        hosts = [
            *("jobmanager.rpc.address", "jobmanager.bind-host", "rest.address"),
            *("rest.bind-address", "taskmanager.host", "taskmanager.bind-host"),
        ]
        return {
            **yaml.safe_load(Path(__file__).with_name("config.yaml").read_text()),
            **dict.fromkeys(hosts, _HOST),
            **{f"taskmanager.memory.{name}": size for name, size in memory.items()},
            "jobmanager.rpc.port": self._rpc,
            "rest.port": self._rest,
            "taskmanager.numberOfTaskSlots": self._slots,
            "taskmanager.cpu.cores": self._slots,
            # A busy machine is no failure. A dead process is still noticed by its closed port.
            **{f"pekko.{name}timeout": "5 min" for name in ("ask.", "lookup.", "tcp.", "startup-")},
            "heartbeat.timeout": 300_000,
            "heartbeat.interval": 1000,
            "cluster.registration.max-timeout": 2000,
            "cluster.registration.error-delay": 1000,
        }

    def _flink(self, name: str, *arguments: str) -> None:
        self._java(name, *arguments, "--configDir", str(self.folder))

    def _java(self, name: str, *arguments: str) -> None:
        temporary = f"-Djava.io.tmpdir={self.folder}"
        self._start(name, "java", *_JAVA, temporary, "-cp", self._class_path, *arguments)

    def _start(self, name: str, *command: str) -> None:
        path = os.pathsep.join(filter(None, [str(_REPOSITORY), os.environ.get("PYTHONPATH")]))
        with open(self.folder / f"{name}.log", "wb") as log:
            self.processes[name] = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"OMP_NUM_THREADS": "1"} | os.environ | {"PYTHONPATH": path},
            )
        self.callback(_kill, self.processes[name])

    def _wait(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            with suppress(OSError):
                if is_ready():
                    return
            for name, process in self.processes.items():
                if process.poll() is not None:
                    log = (self.folder / f"{name}.log").read_text(errors="replace")
                    raise RuntimeError(f"the {name} has ended:\n{log[-3000:]}")
            time.sleep(0.3)
        raise RuntimeError(f"Flink did not start: see the logs in {self.folder}")


def _free_ports(count: int) -> list[int]:
    """Below those that the system hands out, which a starting process might take first."""
    free: set[int] = set()
    while len(free) < count:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with suppress(OSError), socket.create_server((_HOST, port)):
            free.add(port)
    return list(free)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()
