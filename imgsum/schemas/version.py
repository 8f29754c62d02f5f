"""The release. No key depends on it: each step has a version of its own."""

VERSION = "0.2.0"
