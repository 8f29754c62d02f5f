"""The steps of the recipe, by job."""
