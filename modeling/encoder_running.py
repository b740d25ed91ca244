"""Run an encoder on chunks of similar length, so that little of its work is padding."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel

from .batching import group_by_length
from .configuration_sift import SiftConfigBase
from .cpu_kernels import cpu_kernels
from .encoder_packing import can_pack, encode_packed, recomputes

_MAX_CHUNK_PADDING = 0.15
_LOCK = threading.RLock()  # DeBERTa's layers keep the current width as an attribute


class Encoded(NamedTuple):
    """What an encoder gives."""

    states: Any  # [batch, wordpiece, hidden]
    logits: Tensor | None = None  # if it is held with its architecture's own head
    hidden_states: Any = None
    attentions: Any = None


def encode_in_chunks(encode: Callable[..., Encoded], inputs: Mapping[str, Tensor]) -> Encoded:
    """The real tokens' last states, and the logits, as one call on the whole batch would give them."""
    mask = inputs["attention_mask"]
    width = mask.shape[1]
    lengths = ((mask != 0) * torch.arange(1, width + 1, device=mask.device)).amax(dim=1).tolist()
    groups = group_by_length(lengths, max_padding=_MAX_CHUNK_PADDING)
    chunks = [
        encode(**{name: tensor[rows, : max(lengths[rows[0]], 1)] for name, tensor in inputs.items()}) for rows in groups
    ]
    states = torch.cat([functional.pad(chunk.states, (0, 0, 0, width - chunk.states.shape[1])) for chunk in chunks])
    order = torch.tensor([row for rows in groups for row in rows], device=states.device).argsort()
    logits = [chunk.logits for chunk in chunks if chunk.logits is not None]
    return Encoded(states.index_select(0, order), torch.cat(logits)[order] if logits else None)


def run_encoder(
    backbone: PreTrainedModel,
    config: SiftConfigBase,
    inputs: Mapping[str, Tensor],
    outputs: Mapping[str, bool],
    in_training: bool,
) -> Encoded:
    """`outputs` says whether `output_hidden_states` and `output_attentions` are wanted."""
    has_head = config.has_stock_head
    asked = {name: True for name, wanted in outputs.items() if wanted}

    def run(**part: Tensor) -> Encoded:
        # A stock classifier gives its last states only among all of them.
        output = backbone(**part, **({"output_hidden_states": has_head} | asked), return_dict=True)
        return Encoded(
            output.hidden_states[-1] if has_head else output.last_hidden_state,
            output.logits if has_head else None,
            output.hidden_states if "output_hidden_states" in asked else None,
            output.attentions if "output_attentions" in asked else None,
        )

    # On a GPU, more and smaller calls can be slower.
    skips_padding = inputs["inputs_embeds"].is_cpu if config.chunk_by_length is None else config.chunk_by_length
    if asked or not skips_padding:
        return run(**inputs)
    # Checkpointing draws dropout again in the backward pass, with PyTorch's kernels, which give other masks.
    if (in_training and not config.fast_training_kernels) or recomputes(backbone):
        return encode_in_chunks(run, inputs)
    with cpu_kernels():
        if can_pack(backbone, inputs["attention_mask"]):
            return Encoded(encode_packed(backbone, inputs))
        with near_positions_only(backbone):
            return encode_in_chunks(run, inputs)


@contextmanager
def near_positions_only(model: PreTrainedModel) -> Iterator[None]:
    """DeBERTa would score 512 distances in each layer, and copy their keys for each row, however short the texts."""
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
