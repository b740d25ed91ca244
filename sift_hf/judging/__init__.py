"""Fit the judge's linear head, on arrays."""
