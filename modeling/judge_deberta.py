"""Spare DeBERTa the distances that a batch cannot have. Its outputs and gradients stay the same."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_LOCK = threading.RLock()  # the layers keep the current width as an attribute


@contextmanager
def near_positions_only(model: Any) -> Iterator[None]:
    """Each layer would score 512 distances, and copy their keys for each row, however short the texts are."""
    layers = [module for module in model.modules() if hasattr(module, "pos_ebd_size")]
    if not layers:
        yield
        return
    with _LOCK:
        full_width = layers[0].pos_ebd_size
        hooks = [layer.register_forward_pre_hook(_narrow, with_kwargs=True) for layer in layers]
        try:
            yield
        finally:
            for layer, hook in zip(layers, hooks, strict=True):
                hook.remove()
                layer.pos_ebd_size = full_width


def _narrow(layer: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    middle = len(kwargs["rel_embeddings"]) // 2
    layer.pos_ebd_size = width = min(args[0].shape[1], middle)
    return args, kwargs | {"rel_embeddings": kwargs["rel_embeddings"][middle - width : middle + width]}
