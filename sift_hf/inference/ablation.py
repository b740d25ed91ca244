"""What a prediction loses without one node, or without one word."""

import numpy as np
import torch

from ..modeling.graph import Span
from ..modeling.parser_words import split_words
from ..modeling.prediction import SINGLE_LABEL, Example, Prediction, problem_type_of
from ..modeling.prediction_torch import TorchPredictor

_BATCH_SIZE = 16


def node_losses(predictor: TorchPredictor, prediction: Prediction) -> list[dict[int, float]]:
    """For each graph, by node: the loss when the node is blanked and its edges go. Nodes that were cut are left out.

    The encoder still reads the node's words, so this measures the graph's part alone.
    """
    kept = predictor.processor.kept_nodes(*prediction.example)
    with predictor.inference():
        logits = _logits_without_each_node(predictor, prediction.example, sum(map(len, kept)))
    losses = iter(_losses(predictor, prediction, logits))
    return [{node: next(losses) for node in nodes} for nodes in kept]


def word_losses(predictor: TorchPredictor, prediction: Prediction) -> list[dict[Span, float]]:
    """For each text, by span: the loss when the word is deleted. Words that were cut are left out."""
    texts, starts = list(prediction.example.texts), [0] * len(prediction.example.texts)
    if prediction.truncated:  # or a deleted word would make room for one from past the cut
        [wordpieces] = predictor.processor.wordpieces([[text] for text in texts])
        for side, text in enumerate(texts):
            starts[side], end = wordpieces.kept_span(side)
            texts[side] = text[starts[side] : end]
    words = [split_words(text) for text in texts]
    shortened = [
        [*texts[:side], _without(texts[side], span), *texts[side + 1 :]]
        for side, spans in enumerate(words)
        for span in spans
    ]
    found = predictor((Example(one, ()) for one in (texts, *shortened)), _BATCH_SIZE)
    losses = iter(_losses(predictor, prediction, np.array([one.logits for one in found])))
    return [
        {(shift + start, shift + end): next(losses) for start, end in spans}
        for shift, spans in zip(starts, words, strict=True)
    ]


def _without(text: str, word: Span) -> str:
    """Its space goes with it, since a second space would be a wordpiece of its own."""
    before, after = text[: word[0]], text[word[1] :]
    if not before:
        return after.lstrip()
    return before + after if after[:1].isalnum() else before.rstrip() + after


def _losses(predictor: TorchPredictor, prediction: Prediction, logits: np.ndarray) -> list[float]:
    """How far the likeliest label's log-odds, or the score, fall from the first row of `logits` to each other row."""
    best = prediction.logits.argmax()
    scores = logits[:, best]
    if problem_type_of(predictor.config) == SINGLE_LABEL:
        scores = scores - np.logaddexp.reduce(np.delete(logits, best, axis=1), axis=1)
    return (scores[0] - scores[1:]).tolist()


def _logits_without_each_node(predictor: TorchPredictor, example: Example, num_nodes: int) -> np.ndarray:
    """[1 + node, label], with the whole graph first. The encoder runs once."""
    model, (inputs, _) = predictor.model, predictor.inputs([example])
    edges = inputs.pop("graph_edges")
    encoded = model.encode(**inputs)
    states = encoded.states
    nodes = torch.arange(states.shape[1], device=states.device) - 1  # -1 is the first token
    logits = []
    for removed in torch.tensor([-2, *range(num_nodes)], device=states.device).split(_BATCH_SIZE):
        touches = (edges[..., :2] == removed[:, None, None]).any(dim=-1, keepdim=True)
        output = model(
            inputs["input_ids"].expand(len(removed), -1),
            graph_nodes=inputs["graph_nodes"].expand(len(removed), -1, -1),
            graph_edges=torch.where(touches, -1, edges),
            encoder_states=states * (nodes != removed[:, None])[..., None],
            encoder_logits=encoded.logits,
        )
        logits.append(output.logits)
    return torch.cat(logits).float().cpu().numpy()
