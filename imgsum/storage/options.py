"""The Beam options that say how to reach a bucket.

As in Beam, a process has one set of them at a time, and all its threads use that set. Builds that
run in one process with different options take turns.
"""

import argparse
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from imgsum.schemas.errors import UsageError

_AWS = "access_key_id secret_access_key session_token endpoint_url region_name verify"
_VALUES = [
    *(f"{service}_{name}" for service in ("aws", "s3") for name in _AWS.split()),
    *("aws_credentials_secret_manager", "s3_api_version", "project", "impersonate_service_account"),
    *("azure_connection_string", "blob_service_endpoint", "azure_managed_identity_client_id"),
    *("hdfs_host", "hdfs_port", "hdfs_user"),
]
_SWITCHES = ["aws_disable_ssl", "s3_disable_ssl", "hdfs_full_urls"]
_SCOPES = "gcp_oauth_scopes"

# One entry for each `applied` block that is open. They are all equal.
_in_use: list["StorageOptions"] = []
_turn = threading.Condition()


@dataclass(frozen=True)
class StorageOptions:
    values: tuple[tuple[str, Any], ...] = field(default=(), repr=False)  # some are secrets

    @staticmethod
    def from_flags(beam_flags: Sequence[str]) -> "StorageOptions":
        """Parses the flags without Beam, which takes seconds to import."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        for name in _VALUES:
            parser.add_argument(f"--{name}")
        for name in _SWITCHES:
            parser.add_argument(f"--{name}", action="store_true")
        parser.add_argument(f"--{_SCOPES}", "--gcp_oauth_scope", action="append")
        try:
            return _among(vars(parser.parse_known_args(beam_flags)[0]))
        except argparse.ArgumentError as error:
            raise UsageError(str(error)) from None

    @staticmethod
    def current() -> "StorageOptions":
        """The applied options. A cluster's worker has none, and takes those of its pipeline."""
        with _turn:
            if _in_use:
                return _in_use[0]
        file_systems = getattr(sys.modules.get("apache_beam.io.filesystems"), "FileSystems", None)
        options = getattr(file_systems, "_pipeline_options", None)  # Beam has no public getter
        return StorageOptions() if options is None else _of_pipeline(options)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Makes these the process's options, once no block with other options is open."""
        with _turn:
            _turn.wait_for(lambda: not _in_use or _in_use[0] == self)
            _in_use.append(self)
        try:
            yield
        finally:
            with _turn:
                _in_use.pop()
                _turn.notify_all()


def with_values_joined(arguments: Sequence[str]) -> list[str]:
    """Joins each storage flag to its value, so that argparse cannot take a secret for an input."""
    rest, flags = iter(arguments), {f"--{name}" for name in _VALUES}
    return [f"{word}={next(rest, '')}" if word in flags else word for word in rest]


@lru_cache(maxsize=4)
def _of_pipeline(options: Any) -> StorageOptions:
    return _among(options.get_all_options(drop_default=True))


def _among(options: dict[str, Any]) -> StorageOptions:
    options = options | {_SCOPES: tuple(options.get(_SCOPES) or ())}
    names = [*_VALUES, *_SWITCHES, _SCOPES]
    return StorageOptions(tuple((name, options[name]) for name in names if options.get(name)))
