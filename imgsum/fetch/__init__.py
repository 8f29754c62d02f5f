"""Downloading photos, politely and safely."""
