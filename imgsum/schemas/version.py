"""The release's version. No cache key depends on it, since each step has its own version."""

VERSION = "0.3.0"
