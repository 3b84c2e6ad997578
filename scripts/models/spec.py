"""What describes a model: how to build it, and how close anesim must come to the reference."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Network:
    """A PyTorch module in evaluation mode, with all that an exporter needs."""

    module: torch.nn.Module
    inputs: Mapping[str, torch.Tensor]
    """Example inputs, in the order of `forward`'s arguments. They set the default dimensions."""
    symbolic_axes: Mapping[str, Mapping[int, str]]
    """The names of the axes that stay symbolic, by input or output name."""
    outputs: tuple[str, ...]
    weights: str
    """Where the weights came from, in words."""


@dataclass(frozen=True)
class Criteria:
    """What a run must meet against ONNX Runtime."""

    max_relative_l2: float
    same_top_class: bool
    max_host_layers: int


@dataclass(frozen=True)
class Model:
    """One entry of the registry."""

    description: str
    architecture: Callable[[], Network]
    """Builds the graph to bundle, without a download."""
    trained: Callable[[], Network]
    """Builds a network with realistic weights and a real example input."""
    criteria: Criteria
