"""Custom steps, which users write: their base classes, and the processes that run them."""
