"""Solve a sparse linear system."""

from typing import Unpack

from ._keywords import Options
from ._model import ModelSource, as_model
from ._options import for_model
from ._results import Solution, warned
from ._tensors import Array, to_tensor


def solve(matrix: ModelSource, rhs: Array = None, **options: Unpack[Options]) -> Solution:
    """Solve `matrix @ x = rhs`, which is all ones unless it is given.

    A solver that does not converge issues a warning, and its result is false.
    """
    core = as_model(matrix, None, None).core
    converted = for_model(core, None, options, "solve")
    if rhs is not None:
        converted.set_rhs(to_tensor(rhs, "rhs"))
    return warned(Solution(*core.solve(converted)))
