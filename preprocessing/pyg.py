"""A graph as PyTorch Geometric's `Data`."""

from collections.abc import Sequence

import torch
from torch_geometric.data import Data

from ..modeling.graph import Graph, spans_of


def to_pyg(graph: Graph, relations: Sequence[str] | None = None) -> Data:
    """Gives `edge_index`, `edge_type`, `spans`, `is_top`, and the lists `concepts` and `relations`.

    `edge_type` counts from 1 in `relations`, as a model's config does, and is 0 for any other relation. Without that
    argument the graph's own relations are used, sorted; pass one list for all graphs to get ids that they share.
    """
    names = sorted(set(graph["relations"])) if relations is None else relations
    ids = {relation: index for index, relation in enumerate(names, start=1)}
    is_top = torch.zeros(len(graph["starts"]), dtype=torch.bool)
    is_top[list(graph.get("tops") or [])] = True
    return Data(
        num_nodes=len(graph["starts"]),
        edge_index=torch.tensor([graph["sources"], graph["targets"]], dtype=torch.long),
        edge_type=torch.tensor([ids.get(relation, 0) for relation in graph["relations"]], dtype=torch.long),
        spans=torch.tensor(spans_of(graph), dtype=torch.long).view(-1, 2),
        is_top=is_top,
        concepts=list(graph.get("concepts") or []),
        relations=list(graph["relations"]),
    )
