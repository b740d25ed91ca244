"""Write an ONNX graph as ordinary calls: `graph.Add(graph.MatMul(x, weight), 1.0)`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, helper, numpy_helper

Value = str  # the name of a tensor in the graph
_OPSETS = {"": 20, "com.microsoft": 1}
_OF_ONNX_RUNTIME = ("MatMulIntegerToFloat", "SkipLayerNormalization")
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
            domain = "com.microsoft" if operator in _OF_ONNX_RUNTIME else ""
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


def _onnx_type(dtype: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
