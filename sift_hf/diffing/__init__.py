"""What changed between two texts, and what a model makes of it."""
