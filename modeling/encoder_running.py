"""Run the encoder in the way that is fastest on its device."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from .cpu_kernels import cpu_kernels
from .encoder_chunks import Encoded, encode_in_chunks
from .encoder_packing import can_pack, encode_packed


def run_encoder(
    backbone: Any, config: Any, inputs: Mapping[str, Tensor], outputs: Mapping[str, bool], in_training: bool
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
    if (in_training and not config.fast_training_kernels) or backbone.is_activation_checkpointing:
        return encode_in_chunks(run, inputs)
    with cpu_kernels():
        if can_pack(backbone, inputs["attention_mask"]):
            return Encoded(encode_packed(backbone, inputs))
        return encode_in_chunks(run, inputs)
