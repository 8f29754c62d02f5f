import pytest

from imgsum.engine.flink import rest_url


@pytest.mark.parametrize(
    ("master", "job_endpoint", "expected"),
    [
        ("master", None, "http://master:8081"),
        ("master:9000", None, "http://master:9000"),
        ("http://proxy.example/flink/", None, "http://proxy.example/flink"),
        ("https://proxy.example/a/b", None, "https://proxy.example/a/b"),
        ("http://[::1]:8081", None, "http://[::1]:8081"),
        ("localhost:8081", "jobs:8099", "http://jobs:8081"),
        ("http://localhost/flink", "jobs:8099", "http://jobs/flink"),
    ],
)
def test_the_masters_url(master, job_endpoint, expected):
    assert rest_url(master, job_endpoint) == expected
