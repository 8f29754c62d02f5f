"""The Language and Vision back ends."""
