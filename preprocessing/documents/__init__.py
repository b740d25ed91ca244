"""Whole documents: read from a file, freed of their layout, and split into sentences."""
