"""Removes the weights from an ONNX model, and whatever would differ between two machines."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import onnx

# Exporters rename the weights they fold, so size is what tells a weight from a structural
# constant. The latter is a scalar or has one element an axis, as Resize's scales do.
MAX_STRUCTURAL_ELEMENTS = 8


def strip_weights(model: onnx.ModelProto, location: str) -> None:
    """Turn each weight into a reference to the file `location`, which is never written."""
    from onnx import TensorProto, helper

    floats = {TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE}
    offset = 0
    for tensor in model.graph.initializer:
        elements = math.prod(tensor.dims)
        if tensor.data_type not in floats or elements <= MAX_STRUCTURAL_ELEMENTS:
            continue
        length = elements * helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        reference = TensorProto(
            name=tensor.name,
            dims=tensor.dims,
            data_type=tensor.data_type,
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in {"location": location, "offset": offset, "length": length}.items():
            reference.external_data.add(key=key, value=str(value))
        tensor.CopyFrom(reference)
        offset += length


def strip_annotations(model: onnx.ModelProto) -> None:
    """Clear the fields where exporters leave stack traces and source paths."""
    graph = model.graph
    values = (*graph.input, *graph.output, *graph.value_info, *graph.initializer)
    for item in (model, graph, *graph.node, *values):
        item.ClearField("doc_string")
        item.ClearField("metadata_props")
