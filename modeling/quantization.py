"""A matrix as int8, with one scale for each row."""

import numpy as np

SCALE = ".int8_scale"  # after a stored matrix's name


def to_int8(rows: np.ndarray, largest: int = 127) -> tuple[np.ndarray, np.ndarray]:
    """Integers, and a column of scales that gives the rows back."""
    scales = np.abs(rows).max(axis=-1, keepdims=True).clip(min=1e-12) / np.float32(largest)
    return np.rint(rows / scales).astype(np.int8), scales
