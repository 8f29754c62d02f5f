"""Trains the tagger that cleans titles and captions."""
