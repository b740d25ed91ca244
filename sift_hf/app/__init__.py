"""A page on which to try a model."""
