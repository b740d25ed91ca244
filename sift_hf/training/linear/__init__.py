"""Convex fits on arrays: plain steps, with no Trainer."""
