"""Train a biaffine parser on graph banks, and on a teacher's scores."""
