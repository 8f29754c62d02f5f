"""Imported by a child that starts before its work: it does now what its first page would."""

import pyarrow as pa

import imgsum.tasks.probe  # noqa: F401
from imgsum.extract.html.patterns import compile_all

compile_all()
pa.array([0])  # Its first call imports pandas.
