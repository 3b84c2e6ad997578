"""Seeded sparse matrices of the usual structures."""

import numpy as np
from scipy import sparse


def _filled(pattern: sparse.sparray, seed: int = 0) -> sparse.csr_array:
    matrix = sparse.csr_array(pattern, dtype=np.float64)
    matrix.data = np.random.default_rng(seed).normal(size=matrix.nnz)
    return matrix


def _from_places(places: np.ndarray, size: int) -> sparse.csr_array:
    return _filled(sparse.coo_array((np.ones(places.shape[1]), places), shape=(size, size)))


def random(size: int, per_row: int = 16) -> sparse.csr_array:
    """Non-zeros anywhere."""
    return _from_places(np.random.default_rng(1).integers(size, size=(2, size * per_row)), size)


def banded(size: int, per_row: int = 16) -> sparse.csr_array:
    """Full diagonals beside the main one."""
    offsets = range(-per_row // 2, per_row // 2)
    return _filled(sparse.diags_array([1.0] * per_row, offsets=offsets, shape=(size, size)))


def power_law(size: int, per_row: int = 16) -> sparse.csr_array:
    """A few rows and columns have most of the non-zeros, as in a social network."""
    generator = np.random.default_rng(2)
    weights = generator.permutation(1 / np.arange(1, size + 1))
    places = generator.choice(size, size=(2, size * per_row), p=weights / weights.sum())
    return _from_places(places, size)


def blocked(size: int, per_row: int = 16) -> sparse.csr_array:
    """Dense blocks of 4 by 4, anywhere."""
    return _filled(sparse.kron(random(size // 4, per_row // 4), np.ones((4, 4))))


def stencil(*sides: int, wind: float = 0) -> sparse.csr_array:
    """The Laplacian on a grid, and with `wind` convection by upwind differences."""
    lines = (
        sparse.diags_array([-1.0 - wind, 2.0 + wind, -1.0], offsets=[-1, 0, 1], shape=(side, side))
        for side in sides
    )
    total = next(lines)
    for line in lines:
        total = sparse.kronsum(total, line)
    return sparse.csr_array(total)


STRUCTURES = {"random": random, "banded": banded, "power-law": power_law, "blocked": blocked}
