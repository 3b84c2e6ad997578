"""The callback that sets each layer's weights or format."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

from . import _core
from ._optional import is_sparse
from ._tensors import Array, to_tensor


class Layer:
    """A convolution or a product whose weight is a constant.

    `name` is its node's and `weight` its constant's. `op` is `conv` or `matmul`. `shape` is that of
    the weight as a matrix with a row for each output channel.
    """

    def __init__(self, kernel: _core.Kernel) -> None:
        self._kernel = kernel
        self.name = kernel.name
        self.op = kernel.op
        self.weight = kernel.weight
        self.shape = kernel.shape

    @property
    def matrix(self) -> NDArray[Any] | None:
        """The weight, read-only. A weight-free model has none unless `random` is set."""
        if not self._kernel.has_values:
            return None
        matrix = self._kernel.matrix().numpy()
        matrix.flags.writeable = False
        return matrix

    def __repr__(self) -> str:
        return f"<anesim.Layer {self.name}: {self.op} {self.shape[0]}x{self.shape[1]}>"


@dataclass(frozen=True)
class Weights:
    """What a callback asks for one layer. A member that is None stays as it is."""

    matrix: Array = None
    format: str | None = None
    prune: float | str | None = None


WeightCallback: TypeAlias = Callable[[Layer], Weights | str | Array | None]


def apply_callback(callback: WeightCallback, model: _core.Model, options: _core.Options) -> None:
    """Ask about each layer, and put the answers into the options."""
    matrices = {}
    choices: dict[str, dict[str, str]] = {}
    for kernel in _core.kernels_of(model, options):
        answer = callback(Layer(kernel))
        if not isinstance(answer, Weights):
            answer = Weights(format=answer) if isinstance(answer, str) else Weights(answer)
        if answer.matrix is not None:
            matrices[kernel.product] = to_tensor(answer.matrix, f"the weight of {kernel.name}")
        usual = "auto" if is_sparse(answer.matrix) and not options.weight_format else None
        for key, value in (("format", answer.format or usual), ("prune", answer.prune)):
            if value is not None:
                choices.setdefault(kernel.name, {})[key] = str(value)
    if matrices:
        _core.replace_kernels(options, matrices)
    options.weights = "the weights callback"
    options.weights_text = json.dumps({"layers": choices}, ensure_ascii=False)
