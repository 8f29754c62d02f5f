"""The base classes of the steps, and the code that several steps share."""
