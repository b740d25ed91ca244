"""Sources of graphs other than our own parser, and the cache that all share."""
