"""Users' own steps: the classes that they derive from, and the processes that run them."""
