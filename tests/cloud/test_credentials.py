from imgsum.storage.file_systems import google_credentials
from imgsum.storage.options import StorageOptions


def test_a_further_scope_keeps_the_one_that_buckets_need(monkeypatch):
    monkeypatch.setattr("google.auth.default", lambda scopes: (scopes, "test-project"))
    cloud, drive = (f"https://www.googleapis.com/auth/{s}" for s in ("cloud-platform", "drive"))
    with StorageOptions.from_flags([f"--gcp_oauth_scope={drive}"]).applied():
        assert google_credentials("gs://") == [cloud, drive]
