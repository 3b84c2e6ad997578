"""Makes an ONNX model weight-free, and removes whatever would differ between two machines."""

from __future__ import annotations

import math
from collections.abc import Container
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import onnx


def declare_weights(model: onnx.ModelProto, inputs: Container[str], location: str) -> None:
    """Turn the parameter inputs into references to the file `location`, which is never written.

    An export without parameters lists the module's state after its real `inputs`. Tensors outside
    that state, such as rotary frequencies, are Constant nodes and so keep their values.
    """
    from onnx import TensorProto, helper

    graph = model.graph
    offset = 0
    for value in [value for value in graph.input if value.name not in inputs]:
        declared = value.type.tensor_type
        dims = [dim.dim_value for dim in declared.shape.dim]
        length = math.prod(dims) * helper.tensor_dtype_to_np_dtype(declared.elem_type).itemsize
        weight = graph.initializer.add(
            name=value.name,
            dims=dims,
            data_type=declared.elem_type,
            data_location=TensorProto.EXTERNAL,
        )
        for key, entry in {"location": location, "offset": offset, "length": length}.items():
            weight.external_data.add(key=key, value=str(entry))
        graph.input.remove(value)
        offset += length


def strip_annotations(model: onnx.ModelProto) -> None:
    """Clear inferred shapes, and the fields where exporters leave stack traces and source paths."""
    graph = model.graph
    graph.ClearField("value_info")
    for item in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("doc_string")
        item.ClearField("metadata_props")
