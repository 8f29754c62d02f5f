import re
import subprocess
import tomllib

import apache_beam as beam
import yaml
from apache_beam.options.pipeline_options import FlinkRunnerOptions
from packaging.requirements import Requirement

from tests.cloud.seal import REPOSITORY

DOCKERFILE = (REPOSITORY / "Dockerfile").read_text()
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
(BEAM_VERSION,) = re.findall(r"^ARG BEAM_VERSION=(\S+)$", DOCKERFILE, re.MULTILINE)


def test_hadolint_finds_nothing():
    lint = subprocess.run(["hadolint", REPOSITORY / "Dockerfile"], capture_output=True, text=True)
    assert (lint.returncode, lint.stdout) == (0, "")


def test_the_image_has_the_sdk_that_the_package_pins():
    (pin,) = (
        r.specifier for r in map(Requirement, PROJECT["dependencies"]) if r.name == "apache-beam"
    )
    major, minor, _ = map(int, BEAM_VERSION.split("."))
    assert BEAM_VERSION in pin and beam.__version__ in pin
    assert f"{major}.{minor + 1}.0" not in pin and f"{major}.{minor - 1}.0" not in pin


def test_the_image_installs_extras_that_exist():
    (extras,) = re.findall(r'"\.\[(.+?)\]"', DOCKERFILE)
    assert set(extras.split(",")) <= set(PROJECT["optional-dependencies"])


def test_the_compose_file_has_the_versions_and_settings_of_the_tested_cluster():
    services = yaml.safe_load((REPOSITORY / "deploy/flink.compose.yaml").read_text())["services"]
    pom = (REPOSITORY / "deploy/flink/pom.xml").read_text()
    flink, beam_version = re.search(r"flink-([\d.]+)</artifactId>\s*<version>(.+?)<", pom).groups()
    assert flink in FlinkRunnerOptions.PUBLISHED_FLINK_VERSIONS
    assert services["jobserver"]["image"] == f"apache/beam_flink{flink}_job_server:{beam_version}"
    tested = yaml.safe_load((REPOSITORY / "deploy/flink/config.yaml").read_text())
    for name in ("jobmanager", "taskmanager"):
        assert services[name]["image"].startswith(f"flink:{flink}.")
        given = yaml.safe_load(services[name]["environment"]["FLINK_PROPERTIES"])
        assert given.items() >= tested.items()
