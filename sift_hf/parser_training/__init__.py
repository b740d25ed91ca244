"""Training and scoring the biaffine parser."""
