"""The starting values of the weights that transformers does not know.

`from_pretrained` builds a model without memory, so what a constructor sets is lost, and only the functions of
`transformers.initialization` leave loaded weights alone.
"""

import math
from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import nn
from torch_geometric.nn import Linear as PyGLinear
from transformers import initialization as init

from .configuration_sift import SiftConfigBase
from .layers_biaffine import Biaffine
from .layers_graph_encoder import GroupedGATConv, OwnLayer
from .layers_rgcn import GroupedRGCNConv
from .match_layers import Marks, Matcher, Mix
from .verifier_layers import WordHead

_MARKS_DEVIATION = 0.05


def initialise_weights(module: nn.Module, config: SiftConfigBase, zeroed: Collection[nn.Module | None]) -> bool:
    """Whether `module` is one of ours. The `zeroed` ones start at zero."""
    if getattr(module, "attribute", None) == Matcher.attribute or module in zeroed:
        for weight in module.parameters(recurse=False):
            init.zeros_(weight)
    elif isinstance(module, GroupedRGCNConv | GroupedGATConv | PyGLinear):
        as_authors = config.small_relation_init and isinstance(module, GroupedRGCNConv)
        for name, weight in module.named_parameters(recurse=False):
            bound = 0.0 if name == "bias" else _authors_bound(weight.shape) if as_authors else _glorot(weight.shape)
            init.uniform_(weight, -bound, bound)
    elif isinstance(module, Biaffine):
        init.normal_(module.weight, std=getattr(config.encoder_settings, "initializer_range", 0.02))
    elif isinstance(module, Marks):
        init.normal_(module.weight, std=_MARKS_DEVIATION)
    elif isinstance(module, Mix):
        init.ones_(module.encoder_weight)
        init.zeros_(module.matcher_weight)
    elif isinstance(module, WordHead):
        init.ones_(module.scale)
        init.zeros_(module.shift)
    else:
        return False
    return True


def _glorot(shape: torch.Size) -> float:
    """Of each matrix by itself, as in PyG."""
    return math.sqrt(6 / sum(shape[-2:]))


def _authors_bound(shape: torch.Size) -> float:
    """Glorot with ReLU's gain, as in DGL. It counts a stack of matrices as a convolution, which makes them small."""
    return math.sqrt(12 / (sum(shape[:2]) * math.prod(shape[2:])))


@torch.no_grad()
def initialise_own_layer(module: nn.Module, make_layer: Callable[[int, int], Any]) -> None:
    """Only its constructor knows how a user's layer starts, so a second one lends its values."""
    if isinstance(module, OwnLayer):
        fresh = make_layer(module.width, module.num_relations)
        values = dict((*fresh.named_parameters(), *fresh.named_buffers()))
        for name, tensor in (*module.layer.named_parameters(), *module.layer.named_buffers()):
            init.copy_(tensor, values[name])
