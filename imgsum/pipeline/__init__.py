"""The recipe: its steps, its jobs, and the folder that they fill."""
