"""Imported by a scanning process as it starts, so that its first page is not slowed by setup."""

import pyarrow as pa

import imgsum.tasks.probe  # noqa: F401
from imgsum.extract.html.patterns import compile_all

compile_all()
pa.array([0])  # The first call imports pandas.
