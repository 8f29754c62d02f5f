"""Storage that is not local. Beam is imported only once a path names some.

gs:// and s3:// go through one client a process: Beam's file systems make a new client for every
call, and have no read of an exact range.
"""

import os
import re
import threading
from functools import lru_cache
from importlib.util import find_spec

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.storage.buckets.store import Store
from imgsum.storage.options import StorageOptions

_EXTRAS = {"gs": ("gcp", "google.cloud.storage"), "s3": ("aws", "boto3")}
BUCKET_SCHEMES = frozenset(_EXTRAS)
_SCHEME = re.compile(r"([a-zA-Z][-a-zA-Z0-9+.]*)://")

_connecting = threading.Lock()


def scheme_of(path: str) -> str | None:
    found = _SCHEME.match(path)
    return found[1] if found else None


def store_of(path: str) -> Store | None:
    if (scheme := scheme_of(path)) is None:
        return None
    with _connecting:
        return _store(scheme, StorageOptions.current())


@lru_cache(maxsize=4)
def _store(scheme: str, storage: StorageOptions) -> Store:
    from apache_beam.options.pipeline_options import PipelineOptions

    check_installed(f"{scheme}://")
    options = PipelineOptions([], **dict(storage.values))
    if scheme == "s3":
        from imgsum.storage.buckets.s3 import S3

        return S3(options)
    if scheme == "gs":
        from imgsum.storage.buckets.gcs import Gcs

        return Gcs(options)
    from imgsum.storage.buckets.other import BeamFiles

    return BeamFiles()


def check_installed(path: str) -> None:
    scheme = scheme_of(path)
    if scheme in _EXTRAS:
        extra, module = _EXTRAS[scheme]
        if not _is_installed(module):
            raise UsageError(f"{scheme}:// needs an extra: pip install 'imgsum[{extra}]'")
    elif scheme:
        from apache_beam.io.filesystems import FileSystems

        try:
            FileSystems.get_filesystem(path)
        except ValueError:
            raise UsageError(f"{path}: Beam has no file system for {scheme}://") from None


def check_output(folder: str) -> None:
    """Refuses at once a folder that this machine has no way to write in."""
    check_installed(folder)
    if scheme_of(folder) not in (None, *BUCKET_SCHEMES):
        from apache_beam.io.filesystems import FileSystems

        # Beam lists only the top of a folder there, so finished work would not be found.
        if FileSystems.get_filesystem(folder).has_dirs():
            raise UsageError(
                f"{scheme_of(folder)}:// can hold inputs, but not the output: "
                "use a bucket or a mounted folder"
            )
    if folder.startswith("gs://") and "STORAGE_EMULATOR_HOST" not in os.environ:
        check_google_credentials(folder)
    if scheme_of(folder) in BUCKET_SCHEMES and (store := store_of(folder)):
        try:
            next(store.list(folder.rstrip("/") + "/"), None)
        except FileNotFoundError:
            raise UsageError(f"the bucket of {folder} does not exist") from None


def check_google_credentials(purpose: str) -> None:
    """Beam would search for half a minute, and then go on without any."""
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        google.auth.default()
    except GoogleAuthError:
        raise ImgsumError(
            f"no Google credentials for {purpose}: run `gcloud auth application-default login`, "
            "or set GOOGLE_APPLICATION_CREDENTIALS"
        ) from None


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:  # of a parent package
        return False
