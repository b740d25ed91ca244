"""The `datasets.map` steps: graphs, inputs, labels and frozen states."""
