"""What describes a model: how to build it, and how close anesim must come to the reference."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Network:
    """A PyTorch module in evaluation mode, with all that an exporter needs."""

    module: torch.nn.Module
    inputs: Mapping[str, torch.Tensor]
    """Example inputs, in the order of `forward`'s arguments."""
    symbolic_axes: Mapping[str, Mapping[int, str]]
    """The names of the axes that stay symbolic, by input or output name."""
    outputs: tuple[str, ...]


def image_network(module: torch.nn.Module, image: torch.Tensor, output: str = "logits") -> Network:
    """A network with one image input and one output, open in the batch size."""
    return Network(
        module=module.eval(),
        inputs={"input": image},
        symbolic_axes={"input": {0: "batch"}, output: {0: "batch"}},
        outputs=(output,),
    )


@dataclass(frozen=True)
class Bundled:
    """A model that ships without weights."""

    description: str
    build: Callable[[], Network]
    """Builds the graph without a download."""
    dimensions: Mapping[str, int] = field(default_factory=lambda: {"batch": 1})
    """The default size of each symbolic input axis."""


@dataclass(frozen=True)
class Criteria:
    """What a run must meet against ONNX Runtime. No convolution or matmul may be on the host."""

    max_relative_l2: float = math.inf
    min_cosine: float = -1.0
    same_top_class: bool = False
    all_on_engine: bool = False


@dataclass(frozen=True)
class Checked:
    """A model with weights and a real example input, for the accuracy check."""

    build: Callable[[], Network]
    criteria: Criteria
    trained: bool = True
    """False where random weights stand in."""
