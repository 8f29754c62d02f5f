"""Runs jobs: runners, joins, caches and child processes. Nothing here knows about shops."""
