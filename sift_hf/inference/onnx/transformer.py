"""BERT, RoBERTa and DeBERTa-v3 as ONNX graphs for inference.

PyTorch's exporter takes a minute for each, and its DeBERTa projects all 512 relative positions in every call.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, helper, numpy_helper

from ...modeling.quantization import to_int8
from .weights import Weights

_MASKED = -1e9
_LARGEST_INT8_WEIGHT = 63  # without VNNI instructions, pairs of products are added in 16 bits
_USUAL_PEAK = 3.0  # of a normalised state
_DEBERTA_V3 = {"relative_attention": True, "share_att_key": True, "position_biased_input": False, "type_vocab_size": 0}

Value = str  # the name of a tensor in the graph
_OPSETS = {"": 20, "com.microsoft": 1}
_CONTRIB_OPERATORS = ("MatMulIntegerToFloat", "SkipLayerNormalization")
_IR_VERSION = 9


class GraphBuilder:
    def __init__(self) -> None:
        self._model = ModelProto(ir_version=_IR_VERSION)
        self._model.opset_import.extend(helper.make_opsetid(*opset) for opset in _OPSETS.items())
        self._graph = self._model.graph
        self._graph.name = "sift_hf"

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        """Any operator with one output. An argument that is no `Value` becomes a constant."""

        def add_node(*inputs: Any, **attributes: Any) -> Value:
            names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
            output = f"{operator}_{len(self._graph.node)}"
            domain = "com.microsoft" if operator in _CONTRIB_OPERATORS else ""
            self._graph.node.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
            return output

        return add_node

    def input(self, name: str, dtype: type, *axes: str | int) -> Value:
        self._graph.input.append(helper.make_tensor_value_info(name, _onnx_type(dtype), axes))
        return name

    def constant(self, value: Any) -> Value:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == float else array
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def shape(self, *sizes: Value | int) -> Value:
        """From numbers, and from the values of `size`."""
        return self.Concat(*(size if isinstance(size, str) else [size] for size in sizes), axis=0)

    def size(self, tensor: Value, axis: int) -> Value:
        return self.Shape(tensor, start=axis, end=axis + 1)

    def as_float(self, tensor: Value) -> Value:
        return self.Cast(tensor, to=_onnx_type(np.float32))

    def finish(self, names: Sequence[str], outputs: Sequence[Value]) -> bytes:
        for name, output in zip(names, outputs, strict=True):
            self._graph.node.append(helper.make_node("Identity", [output], [name]))
            self._graph.output.append(helper.make_tensor_value_info(name, _onnx_type(np.float32), None))
        return self._model.SerializeToString()


class _Architecture(NamedTuple):
    prefix: str  # of the encoder's weights in a classifier
    projections: str  # the name of the queries', keys' or values'
    pooler: str
    pooler_activation: str
    classifier: str


_ROBERTA = _Architecture("roberta.", "{}", "classifier.dense", "Tanh", "classifier.out_proj")
_ARCHITECTURES = {
    "bert": _Architecture("bert.", "{}", "bert.pooler.dense", "Tanh", "classifier"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "deberta-v2": _Architecture("deberta.", "{}_proj", "pooler.dense", "Gelu", "classifier"),
}


def can_convert(config: Mapping[str, Any]) -> bool:
    if config["model_type"] not in _ARCHITECTURES or config["hidden_act"] != "gelu" or config.get("is_decoder"):
        return False
    if config["model_type"] != "deberta-v2":
        return config.get("position_embedding_type", "absolute") == "absolute"
    return (
        all(config.get(name) == value for name, value in _DEBERTA_V3.items())
        and sorted(config["pos_att_type"]) == ["c2p", "p2c"]
        and config.get("position_buckets", 0) > 0
        and config.get("norm_rel_ebd") == "layer_norm"
        and config["pooler_hidden_act"] == "gelu"
        and not config.keys() & {"conv_kernel_size", "embedding_size"}
    )


class _States(NamedTuple):
    rows: Value  # [batch × token, width]
    peaks: np.ndarray | None = None  # each column's usual largest size, where that is known


class Transformer:
    """Adds an encoder's inputs to `graph`, and on request its layers. `weights` are a classifier's or an encoder's."""

    def __init__(self, graph: GraphBuilder, config: Mapping[str, Any], weights: Weights, in_int8: bool) -> None:
        self.graph, self.config, self.in_int8, self.all_weights = graph, config, in_int8, weights
        self.architecture = _ARCHITECTURES[config["model_type"]]
        is_bare = "embeddings.word_embeddings.weight" in weights
        self.weights = weights if is_bare else weights.under(self.architecture.prefix)
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.has_relative_positions = config["model_type"] == "deberta-v2"
        self.embeddings = graph.input("inputs_embeds", np.float32, "batch", "tokens", self.width)
        mask = graph.input("attention_mask", np.int64, "batch", "tokens")
        self.batch, self.length = graph.size(mask, 0), graph.size(mask, 1)
        self.mask = graph.Unsqueeze(graph.Mul(graph.Sub(1.0, graph.as_float(mask)), _MASKED), [1, 2])
        if self.has_relative_positions:
            self._prepare_distances()

    @property
    def word_embeddings(self) -> np.ndarray:
        return self.weights["embeddings.word_embeddings.weight"]

    def states(self, num_layers: int | None = None) -> Value:
        """[batch, token, width]"""
        states = self._embed()
        for layer in range(self.config["num_hidden_layers"] if num_layers is None else num_layers):
            states = self._layer(layer, states)
        return self.graph.Reshape(states.rows, self.graph.shape(self.batch, self.length, self.width))

    def logits_and_first_state(self) -> list[Value]:
        states, last = self._embed(), self.config["num_hidden_layers"] - 1
        for layer in range(last + 1):
            states = self._layer(layer, states, first_token_only=layer == last)
        return [self.classify(states.rows), states.rows]

    def classify(self, first_state: Value) -> Value:
        pooled = dense(self.graph, first_state, self.all_weights, self.architecture.pooler)
        pooled = getattr(self.graph, self.architecture.pooler_activation)(pooled)
        return dense(self.graph, pooled, self.all_weights, self.architecture.classifier)

    def _embed(self) -> _States:
        graph, weights, embedded = self.graph, self.weights.under("embeddings."), self.embeddings
        if not self.has_relative_positions:
            first = self.config["pad_token_id"] + 1 if self.architecture is _ROBERTA else 0
            embedded = graph.Add(embedded, graph.Slice(weights["position_embeddings.weight"][first:], [0], self.length))
            types = weights["token_type_embeddings.weight"]
            type_ids = graph.input("token_type_ids", np.int64, "batch", "tokens") if len(types) > 1 else 0
            embedded = graph.Add(embedded, graph.Gather(types, type_ids))
        return self._normalise(weights, graph.Reshape(embedded, [-1, self.width]))

    def _layer(self, layer: int, states: _States, first_token_only: bool = False) -> _States:
        graph, weights = self.graph, self.weights.under(f"encoder.layer.{layer}.")
        attended, residual = self._attend(weights.under("attention.self."), states), states.rows
        if first_token_only:
            by_token = graph.shape(self.batch, self.length, self.width)
            attended, residual = (graph.Gather(graph.Reshape(one, by_token), 0, axis=1) for one in (attended, residual))
        [attended] = self._linear(_States(attended), weights, "attention.output.dense")
        states = self._normalise(weights.under("attention.output."), attended, residual)
        [inner] = self._linear(states, weights, "intermediate.dense")
        [outer] = self._linear(_States(graph.Gelu(inner)), weights, "output.dense")
        return self._normalise(weights.under("output."), outer, states.rows)

    def _attend(self, weights: Weights, states: _States) -> Value:
        graph, head_width = self.graph, self.width // self.heads
        names = [self.architecture.projections.format(role) for role in ("query", "key", "value")]
        by_head = graph.shape(self.batch, self.length, self.heads, head_width)
        queries, keys, values = (
            graph.Transpose(graph.Reshape(rows, by_head), perm=[0, 2, 1, 3])
            for rows in self._linear(states, weights, *names)
        )
        scale = (head_width * (3 if self.has_relative_positions else 1)) ** -0.5
        scores = graph.Mul(graph.MatMul(queries, graph.Transpose(keys, perm=[0, 1, 3, 2])), scale)
        if self.has_relative_positions:
            to_positions = self._by_distance(queries, weights, names[1], scale, self.falling_distances)
            from_positions = self._by_distance(keys, weights, names[0], scale, self.rising_distances)
            scores = graph.Add(graph.Add(scores, to_positions), graph.Transpose(from_positions, perm=[0, 1, 3, 2]))
        attended = graph.MatMul(graph.Softmax(graph.Add(scores, self.mask), axis=-1), values)
        return graph.Reshape(graph.Transpose(attended, perm=[0, 2, 1, 3]), [-1, self.width])

    def _prepare_distances(self) -> None:
        """The rows of DeBERTa's table for the distances 1 - length … length, and for their negatives."""
        graph, config, weights = self.graph, self.config, self.weights.under("encoder.")
        table = weights["rel_embeddings.weight"]
        spreads = np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        table = (table - table.mean(axis=1, keepdims=True)) / spreads
        self.positions = table * weights["LayerNorm.weight"] + weights["LayerNorm.bias"]
        longest, span = config["max_position_embeddings"], config["position_buckets"]
        farthest = config["max_relative_positions"] if config["max_relative_positions"] > 0 else longest
        buckets = _log_buckets(np.arange(1 - longest, longest + 1), span // 2, farthest)
        ends = graph.Sub([longest], self.length), graph.Add([longest], self.length)
        self.rising_distances, self.falling_distances = (
            graph.Slice((span + sign * buckets).clip(0, 2 * span - 1), *ends) for sign in (1, -1)
        )
        self.last = graph.Sub(self.length, [1])
        self.shorter_rows = graph.shape(0, 0, self.length, graph.Add(self.length, self.last))
        self.skew_end = graph.Add(self.last, graph.Mul(self.length, graph.Add(self.length, self.last)))

    def _by_distance(self, vectors: Value, weights: Weights, projection: str, scale: float, distances: Value) -> Value:
        """[batch, head, token, other token]: each vector against the position at which it sees the other token."""
        graph = self.graph
        projected = scale * (self.positions @ weights[f"{projection}.weight"].T + weights[f"{projection}.bias"])
        needed = graph.Gather(projected.reshape(len(projected), self.heads, -1), distances)
        scores = graph.MatMul(vectors, graph.Transpose(needed, perm=[1, 2, 0]))
        # Read in rows that are one shorter, each row slides by one place.
        slid = graph.Slice(graph.Reshape(scores, [0, 0, -1]), self.last, self.skew_end, [2])
        return graph.Slice(graph.Reshape(slid, self.shorter_rows), [0], self.length, [3])

    def _normalise(self, weights: Weights, rows: Value, *residual: Value) -> _States:
        scale, shift = weights["LayerNorm.weight"], weights["LayerNorm.bias"]
        operator = self.graph.SkipLayerNormalization if residual else self.graph.LayerNormalization
        normalised = operator(rows, *residual, scale, shift, epsilon=self.config["layer_norm_eps"])
        return _States(normalised, _USUAL_PEAK * np.abs(scale) + np.abs(shift))

    def _linear(self, states: _States, weights: Weights, *names: str) -> list[Value]:
        """In int8 each token has its own scale, so no example affects another. Half of a column's usual size is moved
        into the weight (SmoothQuant; Xiao et al. 2023)."""
        graph, rows = self.graph, states.rows
        if not self.in_int8:
            return [dense(graph, rows, weights, name) for name in names]
        divisors = np.float32(1)
        if states.peaks is not None:
            divisors = np.sqrt(states.peaks.clip(min=np.median(states.peaks)))
            rows = graph.Div(rows, divisors)
        largest = graph.Max(graph.ReduceMax(rows, [1]), graph.Neg(graph.ReduceMin(rows, [1])), 1e-12)
        step, zero = np.float32(1 / 127), np.uint8(128)
        integers, outputs = graph.QuantizeLinear(graph.Div(rows, largest), step, zero), []
        for name in names:
            weight, scales = to_int8(weights[f"{name}.weight"] * divisors, _LARGEST_INT8_WEIGHT)
            product = graph.MatMulIntegerToFloat(integers, weight.T, step, scales[:, 0], zero)
            outputs.append(graph.Add(graph.Mul(product, largest), weights[f"{name}.bias"]))
        return outputs


def _log_buckets(distances: np.ndarray, near: int, farthest: int) -> np.ndarray:
    sizes = np.abs(distances).astype(np.float32)
    shares = np.log(sizes.clip(min=near) / near) / np.log(np.float32((farthest - 1) / near))
    return (np.sign(distances) * np.where(sizes <= near, sizes, np.ceil(shares * (near - 1)) + near)).astype(np.int64)


def dense(graph: GraphBuilder, rows: Value, weights: Weights, name: str) -> Value:
    return graph.Gemm(rows, weights[f"{name}.weight"], weights[f"{name}.bias"], transB=1)


def _onnx_type(dtype: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
