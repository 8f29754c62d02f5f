"""Runs the recipe's jobs, and manages the output folder."""
