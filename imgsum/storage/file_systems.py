"""The fsspec file system for a URL's scheme, set up from the current storage options."""

import logging
import os
import threading
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.storage.options import StorageOptions

EXTRAS = {"gs": ("gcp", "gcsfs"), "s3": ("aws", "s3fs")}
# Other processes write the same folders, so no listing may be remembered.
_UNCACHED = {"use_listings_cache": False, "skip_instance_cache": True}
# botocore doubles its wait each time, so these outlast about two minutes of 503 SlowDown.
_S3_RETRIES = 8
_CLOUD_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_connecting = threading.Lock()


def file_system(scheme: str, patient: bool = True) -> Any:
    """A `patient` client retries for minutes. The other kind is for checks before a job starts."""
    with _connecting:
        return _connected(scheme, StorageOptions.current(), patient, os.getpid())


def check_installed(scheme: str) -> None:
    if scheme in EXTRAS and find_spec(EXTRAS[scheme][1]) is None:
        raise UsageError(f"{scheme}:// needs an extra: pip install 'imgsum[{EXTRAS[scheme][0]}]'")


def google_credentials(purpose: str) -> Any:
    import google.auth
    from google.auth.exceptions import GoogleAuthError
    from google.auth.impersonated_credentials import Credentials

    options = dict(StorageOptions.current().values)
    # As in Beam, the option's scopes are added to the default one.
    scopes = list(dict.fromkeys([_CLOUD_SCOPE, *options.get("gcp_oauth_scopes", ())]))
    try:
        credentials, _ = google.auth.default(scopes)
    except GoogleAuthError:
        raise ImgsumError(
            f"no Google credentials for {purpose}: run `gcloud auth application-default login`, "
            "or set GOOGLE_APPLICATION_CREDENTIALS"
        ) from None
    if accounts := options.get("impersonate_service_account"):
        *delegates, target = accounts.split(",")
        return Credentials(credentials, target, scopes, delegates)  # type: ignore[no-untyped-call]
    return credentials


@lru_cache(maxsize=16)
def _connected(scheme: str, storage: StorageOptions, patient: bool, process: int) -> Any:
    """A client does not survive a fork, so `process` is part of the key."""
    check_installed(scheme)
    if scheme == "s3":
        return _s3(dict(storage.values), patient)
    if scheme == "gs":
        return _gcs()
    from imgsum.storage.beam_files import BeamFiles

    return BeamFiles(scheme, dict(storage.values), **_UNCACHED)


def _s3(options: dict[str, Any], patient: bool) -> Any:
    from s3fs import S3FileSystem

    def option(name: str) -> Any:
        return options.get(f"s3_{name}") or options.get(f"aws_{name}")

    client = {name: option(name) for name in ("endpoint_url", "region_name", "api_version")}
    client |= {"verify": option("verify"), "use_ssl": not option("disable_ssl")}
    for name in ("access_key_id", "secret_access_key", "session_token"):
        value = option(name)
        if value and (manager := options.get("aws_credentials_secret_manager")):
            from apache_beam.utils.secret import Secret

            value = Secret.from_json(value, manager).get_str()
        client[f"aws_{name}"] = value
    retries = {"mode": "legacy", "max_attempts": _S3_RETRIES if patient else 1}
    return S3FileSystem(
        client_kwargs=client, config_kwargs={"retries": retries}, max_concurrency=1, **_UNCACHED
    )


def _gcs() -> Any:
    from gcsfs.core import GCSFileSystem

    logging.getLogger("gcsfs").setLevel(logging.CRITICAL)  # it logs each traceback that it raises
    try:
        token = "anon" if "STORAGE_EMULATOR_HOST" in os.environ else google_credentials("gs://")
    except ImgsumError:
        token = "anon"  # A public bucket needs no credentials.
    return GCSFileSystem(token=token, **_UNCACHED)
