"""Arrays of any library as tensors, which view their memory where they can."""

from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._optional import is_instance, is_sparse

Array: TypeAlias = Any
"""Anything with `__dlpack__`, a SciPy sparse matrix, or what `numpy.asarray` takes."""

_WIDEST = 8


def _exportable(array: Array) -> Array:
    if is_instance(array, "torch", "Tensor"):
        return array.detach().to_dense().resolve_neg().cpu()
    if is_sparse(array):
        array = array.toarray()
    elif hasattr(array, "__dlpack__") and not isinstance(array, np.ndarray):
        return array
    array = np.asarray(array)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf" or array.itemsize > _WIDEST:
        raise _core.Error(f"its dtype is {array.dtype}; convert it to a float, an integer or bool")
    # DLPack has no byte order, and counts strides in whole elements.
    if not array.dtype.isnative or any(step % array.itemsize for step in array.strides):
        return array.astype(array.dtype.newbyteorder("="), order="C")
    return array


def to_tensor(array: Array, what: str) -> _core.Tensor:
    """A view of the array. `what` names it in a refusal."""
    try:
        return _core.Tensor(_exportable(array))
    except _core.Error as error:
        raise _core.Error(f"{what}: {error}") from None
    except TypeError:
        raise _core.Error(f"{what}: DLPack cannot export it from the CPU's memory") from None
