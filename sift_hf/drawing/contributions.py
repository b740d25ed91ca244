"""How much each node adds to a model's prediction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..modeling.errors import InputError
from ..modeling.graph import Graph
from ..modeling.processing_sift import SemanticGraphProcessor
from ..prediction.explanations import Explanation
from ..preprocessing.columns.labels import REGRESSION, SINGLE_LABEL, LabelSet

_BATCH_SIZE = 16


class Shading(NamedTuple):
    prediction: str
    unit: str
    contributions: list[dict[int, float]]  # for each graph, by node; those that truncation cut off are left out


@torch.inference_mode()
def explain(model: Any, processor: SemanticGraphProcessor, texts: Sequence[str], graphs: Sequence[Graph]) -> Shading:
    """A node's contribution is what the prediction loses when the node is blanked and its edges go.

    The encoder still reads the node's words, so this measures the graph's part alone. In a model that matches, it
    is the node's share of what the matcher adds.
    """
    if not model.config.needs_graphs:
        raise InputError(f"the {model.config.sift_variant} variant predicts without graphs, so no node contributes")
    text_pair, graph_pair = (texts[1], graphs[1]) if len(texts) == 2 else (None, None)
    inputs = processor(texts[0], text_pair, graphs[0], graph_pair, return_tensors="pt").to(model.device)
    kept = [] if model.config.has_matcher else processor.kept_nodes(texts, graphs)
    was_training = model.training
    try:
        model.eval()
        if model.config.has_matcher:
            logits = model(**inputs).logits.float()
        else:
            logits = _logits_without_each_node(model, inputs, sum(map(len, kept))).float()
    finally:
        model.train(was_training)
    labels, best = LabelSet.of_config(model.config), int(logits[0].argmax())
    scores = logits[:, best]
    if labels.problem_type == SINGLE_LABEL:
        scores = scores - logits[:, [index for index in range(len(labels.names)) if index != best]].logsumexp(dim=1)
    if model.config.has_matcher:
        contributions = Explanation(model, texts, graphs, logits[0].cpu().numpy()).nodes
    else:
        losses = iter((scores[0] - scores[1:]).tolist())
        contributions = [{node: next(losses) for node in nodes} for nodes in kept]
    through = " through the matcher" if model.config.graph_matching else ""
    if labels.problem_type == REGRESSION:
        return Shading(f"{scores[0]:.2f}", f"score{through}", contributions)
    prediction = f"{labels.names[best]} ({scores[0].sigmoid():.0%})"
    if labels.problem_type != SINGLE_LABEL:
        prediction = f"likeliest label {prediction}"
    return Shading(prediction, f"log-odds{through}", contributions)


def _logits_without_each_node(model: Any, inputs: Any, num_nodes: int) -> Tensor:
    """[1 + node, label], with the whole graph first. The encoder runs once."""
    encoded = model.encode(**{name: tensor for name, tensor in inputs.items() if name != "graph_edges"})
    states = encoded.states
    nodes = torch.arange(states.shape[1], device=states.device) - 1  # -1 is the first token
    logits = []
    for removed in torch.tensor([-2, *range(num_nodes)], device=states.device).split(_BATCH_SIZE):
        touches = (inputs.graph_edges[..., :2] == removed[:, None, None]).any(dim=-1, keepdim=True)
        output = model(
            inputs.input_ids.expand(len(removed), -1),
            graph_nodes=inputs.graph_nodes.expand(len(removed), -1, -1),
            graph_edges=torch.where(touches, -1, inputs.graph_edges),
            encoder_states=states * (nodes != removed[:, None])[..., None],
            encoder_logits=encoded.logits,
        )
        logits.append(output.logits)
    return torch.cat(logits)
