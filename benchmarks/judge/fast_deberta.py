"""Spare DeBERTa the distances that a batch cannot have. Its outputs and gradients stay the same."""

from typing import Any

from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention


def skip_far_positions(model: Any) -> None:
    """Each layer projects and scores 512 distances, however short the texts are."""

    def narrow(attention: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
        middle = len(kwargs["rel_embeddings"]) // 2
        attention.pos_ebd_size = span = min(args[0].shape[1], middle)
        return args, kwargs | {"rel_embeddings": kwargs["rel_embeddings"][middle - span : middle + span]}

    for module in model.modules():
        if isinstance(module, DisentangledSelfAttention):
            module.register_forward_pre_hook(narrow, with_kwargs=True)
