"""The `datasets.map` steps: graphs, inputs, labels and frozen states."""

from .access import *  # noqa: F403
