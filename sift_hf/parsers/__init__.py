"""Every source of graphs, by name."""
