"""The reference summarizer and its metrics."""
