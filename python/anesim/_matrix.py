"""Sparse matrices of SciPy and PyTorch as models."""

from dataclasses import dataclass
from typing import Self

from . import _core
from ._optional import is_instance, is_sparse
from ._tensors import Array, to_tensor

_AXES = 2


def is_matrix(source: Array) -> bool:
    """Whether it is a sparse array of either library."""
    is_torch = is_instance(source, "torch", "Tensor")
    return is_sparse(source) or (is_torch and str(source.layout).startswith("torch.sparse"))


@dataclass(frozen=True)
class Coordinates:
    """A matrix as the row, the column and the value of each entry."""

    shape: tuple[int, int]
    arrays: tuple[Array, Array, Array]

    @classmethod
    def of(cls, source: Array) -> Self:
        """Convert from any sparse layout, and never make the matrix dense."""
        if len(source.shape) != _AXES:
            raise _core.Error(f"a sparse matrix has two axes, and this has {len(source.shape)}")
        if is_sparse(source):
            entries = source.tocoo()
            return cls(source.shape, (entries.row, entries.col, entries.data))
        entries = source.detach().cpu().to_sparse_coo().coalesce()
        if entries.dense_dim() > 0:
            raise _core.Error("both axes of the matrix must be sparse")
        return cls((source.shape[0], source.shape[1]), (*entries.indices(), entries.values()))

    def load(self, name: str) -> _core.Model:
        """The model that multiplies it into the input `x`."""
        rows, columns, values = (to_tensor(array, name) for array in self.arrays)
        return _core.Model.from_matrix(name, self.shape, rows, columns, values)
