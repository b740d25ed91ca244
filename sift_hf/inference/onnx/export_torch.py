"""Any other model as one ONNX graph, through PyTorch's exporter."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ...modeling.errors import InputError, first_line
from ...modeling.graph import Graph, make_graph
from ...modeling.inputs_collator import ROW_WIDTHS
from ...modeling.layers_graph_encoder import EncodedGraphs
from ...modeling.layers_rgcn import GroupedRGCNConv
from ...modeling.modeling_sift import SemanticGraphForSequenceClassification
from ...modeling.parser_words import split_words
from ...modeling.processing_sift import SemanticGraphProcessor
from ...preprocessing.extras import import_extra
from .bundle import start_session

MODEL_FILE = "model.onnx"
TOLERANCE = 1e-4
_SECOND_AXES = {
    "graph_nodes": "nodes",
    "graph_edges": "edges",
    "graph_concepts": "concept_pieces",
    "match_evidence": "features",
    "match_marks": "marks",
}
_TRACED = ("The judge thanked the pilot who landed the plane.", "The pilot was thanked.")
_CHECKED = ("Dogs bark.", "", "A cat chased two mice, and they ran into the barn behind the old house.")


class DenseGraphEncoder(nn.Module):
    """Computes what a `GraphEncoder` does, with its weights."""

    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, node_inputs: Tensor, sides: Tensor, graph_edges: Tensor, *_: Any) -> EncodedGraphs:
        encoder = self.encoder
        edges = _Edges(graph_edges, sides.shape[1], encoder.num_relations, encoder.reads_relations)
        states = edges.through(encoder.layers, encoder.node_projection(node_inputs).relu())
        if encoder.attends:
            attended = encoder.pair_attention.attention(states, sides) @ states
            composed = edges.through(encoder.composition_layers, encoder.pair_attention.combine(states, attended))
            has_both = ((sides == 0).sum(dim=1) > 0) & ((sides == 1).sum(dim=1) > 0)
            states = torch.where(has_both[:, None, None], composed, states)
        return EncodedGraphs(encoder.pool(states, sides), states, None)


class _Edges:
    """A batch's edges with their inverses."""

    def __init__(self, graph_edges: Tensor, num_nodes: int, num_relations: int, reads_relations: bool) -> None:
        heads, dependents, relations = graph_edges.unbind(-1)  # [batch, edge]
        sources, targets = torch.cat([heads, dependents], dim=1), torch.cat([dependents, heads], dim=1)
        self.relations = torch.cat([relations, relations + num_relations], dim=1).clamp(min=0) * int(reads_relations)
        nodes = torch.arange(num_nodes)
        self.leave = (sources[:, :, None] == nodes).float()  # [batch, edge, node]; padding's -1 is no node
        self.enter = (nodes[:, None] == targets[:, None, :]).float()  # [batch, node, edge]
        groups = self.relations * (num_nodes + 1) + targets
        self.shares = 1 / (groups[:, :, None] == groups[:, None, :]).float().sum(dim=2, keepdim=True)

    def through(self, layers: Any, states: Tensor) -> Tensor:
        for layer in layers:
            states = self._convolve(layer, states).relu()
        return states

    def _convolve(self, layer: Any, states: Tensor) -> Tensor:
        """With `W_r = Σ_b a_rb V_b`, a node's messages are summed for each basis first, and multiplied once."""
        coefficients = torch.eye(layer.num_relations) if layer.comp is None else layer.comp
        weights = (coefficients[self.relations] * self.shares).mT  # [batch, basis, edge]
        sums = (self.enter[:, :, None] * weights[:, None]) @ (self.leave @ states)[
            :, None
        ]  # [batch, node, basis, width]
        return sums.flatten(2) @ layer.weight.flatten(0, 1) + states @ layer.root + layer.bias


def write_whole_model(
    name: str, model: SemanticGraphForSequenceClassification, processor: SemanticGraphProcessor, folder: Path
) -> float:
    """One graph that takes the processor's tensors. It is tried on a batch of another shape than it was traced on."""
    import_extra("onnxscript", "onnx", "--format onnx")
    _refuse_unfit(name, model)
    inputs = _sample_inputs(processor, _CHECKED)
    with torch.no_grad():
        expected = model(**inputs).logits.numpy()
    _save_processor(model, processor, folder)
    _convert(name, model, _sample_inputs(processor, _TRACED), folder / MODEL_FILE)
    session = start_session(folder / MODEL_FILE)
    [logits] = session.run(None, {key: tensor.numpy() for key, tensor in inputs.items()})
    difference = float(np.abs(logits - expected).max())
    if not difference <= TOLERANCE * max(1.0, np.abs(expected).max()):
        raise InputError(f"as ONNX, {name} gives logits that differ by {difference:.2g}, so it is not saved")
    return difference


def _refuse_unfit(name: str, model: SemanticGraphForSequenceClassification) -> None:
    config = model.config
    if config.variant_spec.reads_parser_states:
        raise InputError(f"{name} runs a parser inside its forward pass, which ONNX cannot")
    if config.has_graph_layers and config.needs_graphs:
        layers = [*model.graph_encoder.layers, *getattr(model.graph_encoder, "composition_layers", [])]
        if not all(type(layer) is GroupedRGCNConv for layer in layers):
            raise InputError(f"of the graph layers, only rgcn and gcn export to ONNX, and {name} has another")


def _save_processor(
    model: SemanticGraphForSequenceClassification, processor: SemanticGraphProcessor, folder: Path
) -> None:
    model.config.save_pretrained(folder)
    processor.save_pretrained(folder)
    if model.parser is not None:
        model.parser.save_alone(folder)


def _sample_inputs(processor: SemanticGraphProcessor, texts: tuple[str, ...]) -> dict[str, Tensor]:
    config = processor.config
    columns = [list(texts), [" ".join(text.split()[::-1]) for text in reversed(texts)]][: config.num_texts]
    inputs: dict[str, Any] = dict(zip(("text", "text_pair"), columns, strict=False))
    if config.needs_graphs:
        graphs = ([_sample_graph(text, config.relations) for text in column] for column in columns)
        inputs |= zip(("graph", "graph_pair"), graphs, strict=False)
    return dict(processor(**inputs, return_tensors="pt"))


def _sample_graph(text: str, relations: list[str]) -> Graph:
    """The words, and one node with no anchor."""
    spans, labels = split_words(text), relations or ["ARG1"]
    edges = [(node // 2, node + 1, labels[node % len(labels)]) for node in range(len(spans))]
    concepts = [*(text[start:end] for start, end in spans), "possible thing"]
    return make_graph([*spans, (0, 0)], concepts, edges, [], "") if spans else make_graph([], [], [], [], "")


class _Logits(nn.Module):
    def __init__(self, model: SemanticGraphForSequenceClassification) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        # One more row of padding, so that no tensor is empty.
        padded = {
            name: functional.pad(rows, (0, 0, 0, 1), value=-1) for name, rows in inputs.items() if name in ROW_WIDTHS
        }
        return self.model(**inputs | padded).logits


def _convert(name: str, model: Any, inputs: dict[str, Tensor], path: Path) -> None:
    model.parser, model.config.chunk_by_length = None, False
    if model.config.has_graph_layers:
        model.graph_encoder = DenseGraphEncoder(model.graph_encoder)
    shapes = {key: {0: "batch", 1: _SECOND_AXES.get(key, "wordpieces")} for key in inputs}
    exporter_logs = [logging.getLogger(library) for library in ("torch.onnx", "onnxscript", "onnx_ir")]
    levels = [log.level for log in exporter_logs]
    try:
        for log in exporter_logs:
            log.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            program = torch.onnx.export(
                _Logits(model).eval(),
                (inputs, {}),
                input_names=list(inputs),
                output_names=["logits"],
                dynamic_shapes=(shapes,),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise InputError(f"PyTorch cannot export {name}: {first_line(error.__cause__ or error)}") from error
    finally:
        for log, level in zip(exporter_logs, levels, strict=True):
            log.setLevel(level)
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # its stack trace names the user's folders
    program.save(path)
