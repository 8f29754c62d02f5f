from tests.support.names import names  # noqa: F401
