"""Turns titles into summaries, and alt texts into captions."""
