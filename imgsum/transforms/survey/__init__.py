"""Gathers what the report shows."""
