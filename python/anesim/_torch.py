"""A `torch.nn.Module` as ONNX."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from . import _core
from ._optional import require
from ._tensors import Array

Module: TypeAlias = Any


def export(module: Module, examples: Array) -> Any:  # noqa: ANN401
    """The `onnx.ModelProto` of the module in evaluation mode. Its own mode is put back."""
    import torch  # noqa: PLC0415

    require("onnxscript")
    if examples is None:
        raise _core.Error("a torch.nn.Module is traced; add example_inputs=(x, ...) or inputs=")

    def as_torch(value: Array) -> Array:
        is_array = hasattr(value, "__dlpack__") and not isinstance(value, torch.Tensor)
        return torch.from_numpy(_core.Tensor(value).numpy().copy()) if is_array else value

    if isinstance(examples, Mapping):
        args, kwargs = [], {name: as_torch(value) for name, value in examples.items()}
    else:
        listed = examples if isinstance(examples, tuple | list) else [examples]
        args, kwargs = [as_torch(value) for value in listed], {}
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        return torch.onnx.export(
            module, tuple(args), kwargs=kwargs, dynamo=True, verbose=False
        ).model_proto
    finally:
        for part, training in modes:
            part.training = training
