"""One module for each graph format."""
