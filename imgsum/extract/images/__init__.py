"""Checks an image file, and gives the JPEG to store and its fingerprint."""
