"""Measures a run's outputs against the reference's, and judges the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.spec import Criteria

Array = NDArray[np.generic]


@dataclass(frozen=True)
class Accuracy:
    """The errors are those of the worst output, the classes those of the first."""

    relative_l2: float
    cosine: float
    top_class: int
    reference_top_class: int
    host_layers: int


def measure(outputs: Sequence[Array], references: Sequence[Array], host_layers: int) -> Accuracy:
    """Compare outputs of equal shapes. A NaN in any of them makes the errors NaN."""
    errors, cosines = [], []
    for index, (output, reference) in enumerate(zip(outputs, references, strict=True)):
        if output.shape != reference.shape:
            raise ValueError(f"output {index} has shape {output.shape}, not {reference.shape}")
        actual, expected = output.astype(np.float64).ravel(), reference.astype(np.float64).ravel()
        with np.errstate(divide="ignore", invalid="ignore"):
            errors.append(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
            cosines.append(actual @ expected / (np.linalg.norm(actual) * np.linalg.norm(expected)))
    return Accuracy(
        relative_l2=float(np.max(errors)),
        cosine=float(np.min(cosines)),
        top_class=_top_class(outputs[0]),
        reference_top_class=_top_class(references[0]),
        host_layers=host_layers,
    )


def failures(accuracy: Accuracy, criteria: Criteria) -> list[str]:
    """The criteria that were missed, in words."""
    missed = []
    if not accuracy.relative_l2 <= criteria.max_relative_l2:  # Negated so that NaN fails.
        missed.append(f"relative L2 over {criteria.max_relative_l2:.2%}")
    if criteria.same_top_class and accuracy.top_class != accuracy.reference_top_class:
        missed.append("another top class")
    if accuracy.host_layers > criteria.max_host_layers:
        missed.append(f"more than {criteria.max_host_layers} host layers")
    return missed


def _top_class(scores: Array) -> int:
    """Taken from the last row, which for a sequence is the next token."""
    return int(scores.reshape(-1, scores.shape[-1])[-1].argmax())
