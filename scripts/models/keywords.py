"""Adapts a Hugging Face module to the positional call that exporters make."""

from collections.abc import Iterable

import torch


class KeywordCall(torch.nn.Module):
    """Passes inputs by name and returns a tuple.

    Called directly, the tracing exporter would fill in every default argument as a tensor.
    """

    def __init__(self, model: torch.nn.Module, names: Iterable[str]) -> None:
        """Wrap `model`, whose arguments `names` are the inputs."""
        super().__init__()
        self.model = model
        self.names = tuple(names)

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The model's outputs."""
        # Calling forward itself keeps this wrapper out of the exported node names.
        return tuple(self.model.forward(**dict(zip(self.names, inputs, strict=True))).values())
