"""Back ends on Google Cloud's Natural Language and Vision APIs."""
