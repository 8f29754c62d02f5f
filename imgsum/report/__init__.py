"""The report, the dataset card, and the `explain` and `verify` commands."""
