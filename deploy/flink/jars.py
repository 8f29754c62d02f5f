"""Gets Flink and Beam's job server from Maven Central, once."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import filelock
import platformdirs

_HERE = Path(__file__).parent
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def class_path() -> str:
    if missing := [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]:
        raise SystemExit(f"Flink needs a JDK (11 or 17) and Maven: {missing[0]} is not on PATH")
    pom, sources = _HERE / "pom.xml", sorted(_HERE.glob("java/*.java"))
    version = hashlib.sha256(b"".join(map(Path.read_bytes, [pom, *sources]))).hexdigest()[:12]
    folder = platformdirs.user_cache_path("imgsum", ensure_exists=True) / f"flink-{version}"
    classes, jars = folder / "classes", folder / "jars"
    with filelock.FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            print(f"Downloading Flink and Beam (170 MB) into {folder}", flush=True)
            options = ["-DincludeScope=runtime", f"-DoutputDirectory={jars}"]
            _run("mvn", "--batch-mode", "--quiet", "--file", pom, _COPY, *options)
            _run("javac", "-proc:none", "-cp", jars / "*", "-d", classes, *sources)
            (folder / "done").touch()
    return os.pathsep.join(map(str, [classes, jars / "*"]))


def _run(*command: str | Path) -> None:
    if subprocess.run(command, check=False).returncode:
        raise SystemExit(f"{command[0]} failed: see above")
