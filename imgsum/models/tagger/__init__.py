"""The tagger, which marks each word of a shop's text as goods, to keep, or to delete."""
