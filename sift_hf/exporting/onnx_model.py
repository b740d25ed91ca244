"""Save a model as ONNX, beside all that takes raw text to its inputs."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..converting.checkpoints import obstacle
from ..modeling.errors import InputError, first_line
from ..modeling.graph import Graph, make_graph
from ..modeling.inputs_collator import ROW_WIDTHS
from ..modeling.layers_rgcn import GroupedRGCNConv
from ..modeling.parser_words import split_words
from ..modeling.processing_sift import SemanticGraphProcessor
from ..prediction.inference import load_finetuned
from ..preprocessing.extras import import_extra
from ..preprocessing.output import refuse_unless_empty, written_whole
from ..runtime.parts import create_session
from .cards import GRAPH_USE, RUNTIME_USE, write_licences, write_onnx_card
from .dense_graphs import DenseGraphEncoder
from .runtime_folder import write_runtime

MODEL_FILE = "model.onnx"
TOLERANCE, _RUNTIME_TOLERANCE, _INT8_TOLERANCE = 1e-4, 1e-3, 0.05
_SECOND_AXES = {
    "graph_nodes": "nodes",
    "graph_edges": "edges",
    "graph_concepts": "concept_pieces",
    "match_evidence": "features",
    "match_marks": "marks",
}
_TRACED = ("The judge thanked the pilot who landed the plane.", "The pilot was thanked.")
_CHECKED = ("Dogs bark.", "", "A cat chased two mice, and they ran into the barn behind the old house.")


def export_onnx(name: str, output: Path, in_int8: bool = False) -> float:
    """Returns the largest difference between ONNX Runtime's answers and the model's, on a sample."""
    refuse_unless_empty(output)
    model, processor = load_finetuned(name)
    config, differences = model.float().config, []
    lacks_parser = config.needs_graphs and not config.parser_config
    cause = "it carries no parser" if lacks_parser else obstacle(config.to_dict())
    cause = "it is neither a judge nor a matcher" if config.has_encoder else cause
    if cause and (config.is_judge or in_int8):
        raise InputError(f"{name} cannot be exported {'in int8' if in_int8 else 'to ONNX'}: {cause}")
    with written_whole(output.resolve()) as folder:
        folder.mkdir()
        if not cause:
            differences.append(write_runtime(model, processor, folder, in_int8))
            if not differences[0] <= (_INT8_TOLERANCE if in_int8 else _RUNTIME_TOLERANCE):
                raise InputError(
                    f"as ONNX, {name} gives answers that differ by {differences[0]:.2g}, so it is not saved"
                )
        if not config.is_judge:
            differences.append(_write_whole_model(name, model, processor, folder))
        write_onnx_card(name, config, folder, GRAPH_USE if cause else RUNTIME_USE)
        write_licences(folder)
    return max(differences)


def _write_whole_model(name: str, model: Any, processor: SemanticGraphProcessor, folder: Path) -> float:
    """One graph that takes the processor's tensors. It is tried on a batch of another shape than it was traced on."""
    import_extra("onnxscript", "onnx", "--format onnx")
    _refuse_unfit(name, model)
    inputs = _sample_inputs(processor, _CHECKED)
    with torch.no_grad():
        expected = model(**inputs).logits.numpy()
    _save_processor(model, processor, folder)
    _convert(name, model, _sample_inputs(processor, _TRACED), folder / MODEL_FILE)
    session = create_session(folder / MODEL_FILE)
    [logits] = session.run(None, {key: tensor.numpy() for key, tensor in inputs.items()})
    difference = float(np.abs(logits - expected).max())
    if not difference <= TOLERANCE * max(1.0, np.abs(expected).max()):
        raise InputError(f"as ONNX, {name} gives logits that differ by {difference:.2g}, so it is not saved")
    return difference


def _refuse_unfit(name: str, model: Any) -> None:
    config = model.config
    if config.variant_spec.reads_parser_states:
        raise InputError(f"{name} runs a parser inside its forward pass, which ONNX cannot")
    if config.has_graph_layers and config.needs_graphs:
        layers = [*model.graph_encoder.layers, *getattr(model.graph_encoder, "composition_layers", [])]
        if not all(type(layer) is GroupedRGCNConv for layer in layers):
            raise InputError(f"of the graph layers, only rgcn and gcn export to ONNX, and {name} has another")


def _save_processor(model: Any, processor: SemanticGraphProcessor, folder: Path) -> None:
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
    def __init__(self, model: Any) -> None:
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
