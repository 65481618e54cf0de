"""A transformer as an ONNX graph in floating point, for a GPU or for exact results.

In half precision only the layers' insides are narrowed; the residual stream and its norms stay in float32.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pictree._core.libraries import library
from pictree._features.networks.runtime import Backend, providers, runtime
from pictree._features.networks.transformer import Linear, Transformer
from pictree._io.cache import Arrays, as_array

_INLINE_BYTES = 1024
_RUNTIME = "com.microsoft"


def build_graph(transformer: Transformer, backend: Backend) -> Arrays:
    """The serialised model under `graph`, and beside it the large weights that it refers to by name."""
    graph, inner = _Graph(), np.float16 if backend is Backend.CUDA else np.float32
    gelu = "Gelu" if transformer.activation == "gelu" else "FastGelu"
    gain, shift = np.ones(transformer.width), np.zeros(transformer.width)

    def norm(x: str) -> str:
        return graph.cast(graph.op("LayerNormalization", x, gain, shift, epsilon=transformer.epsilon), inner)

    def linear(x: str, layer: Linear) -> str:
        return graph.op("Add", graph.op("MatMul", x, layer.matrix.astype(inner)), layer.bias.astype(inner))

    x = "input" if transformer.embedding is None else graph.op("MatMul", "input", transformer.embedding)
    x = graph.op("Add", x, transformer.start)
    for qkv, merge, expand, contract in transformer.blocks:
        rows, thirds = norm(x), map(Linear, np.split(qkv.matrix, 3, axis=1), np.split(qkv.bias, 3))
        parts = [linear(rows, third) for third in thirds]
        mixed = graph.op("MultiHeadAttention", *parts, num_heads=transformer.heads, domain=_RUNTIME)
        x = graph.op("Add", x, graph.cast(linear(mixed, merge), np.float32))
        hidden = graph.op(gelu, linear(norm(x), expand), domain=_RUNTIME)
        x = graph.op("Add", x, graph.cast(linear(hidden, contract), np.float32))
    features = transformer.width if transformer.embedding is None else len(transformer.embedding)
    return graph.finish(x, (backend.batch, len(transformer.start), features))


class GraphEncoder:
    """Runs the arrays from `build_graph`, on one thread for each caller."""

    def __init__(self, arrays: Arrays, backend: Backend) -> None:
        onnxruntime, graph = runtime(), arrays.pop("graph").tobytes()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers(list(arrays), values)
        self._session, self._batch = onnxruntime.InferenceSession(graph, options, providers(backend)), backend.batch

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """A batch is always filled up, so that a result depends on its own input alone."""
        batch = np.array([*inputs, *[inputs[0]] * (self._batch - len(inputs))], np.float32)
        return list(self._session.run(None, {"input": batch})[0][: len(inputs)])


class _Graph:
    """Collects nodes and weights. Values go by name."""

    def __init__(self) -> None:
        self._onnx = library("onnx")
        self._nodes: list[Any] = []
        self._constants: Arrays = {}

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node. Arrays among `inputs` become weights."""
        output = f"{kind}{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(self._onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def cast(self, x: str, dtype: type) -> str:
        return self.op("Cast", x, to=self._element_type(dtype))

    def finish(self, output: str, input_shape: tuple[int, ...]) -> Arrays:
        helper = self._onnx.helper
        large = {name: value for name, value in self._constants.items() if value.nbytes > _INLINE_BYTES}
        tensors = [
            self._reference(name, value) if name in large else self._onnx.numpy_helper.from_array(value, name)
            for name, value in self._constants.items()
        ]
        given = helper.make_tensor_value_info("input", self._element_type(np.float32), input_shape)
        result = helper.make_tensor_value_info(output, self._element_type(np.float32), None)
        model = helper.make_model(
            helper.make_graph(self._nodes, "pictree", [given], [result], tensors),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=8,
        )
        return {"graph": as_array(model.SerializeToString()), **large}

    def _constant(self, value: np.ndarray) -> str:
        name = f"weight{len(self._constants)}"
        self._constants[name] = np.ascontiguousarray(value, np.float32 if value.dtype == np.float64 else None)
        return name

    def _element_type(self, dtype: Any) -> int:
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))

    def _reference(self, name: str, value: np.ndarray) -> Any:
        tensor = self._onnx.TensorProto(name=name, dims=value.shape, data_type=self._element_type(value.dtype))
        tensor.data_location = tensor.EXTERNAL
        tensor.external_data.add(key="location", value="memory")
        return tensor
