"""Sparse matrices in Python: products, solvers and sweeps."""

import numpy as np
import pytest

import anesim
from scripts.studies.matrices import random, stencil


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil"])
def test_a_scipy_matrix_is_a_model(layout):
    matrix, x = random(64), np.linspace(-1, 1, 64)
    result = anesim.run(matrix.asformat(layout), x, target="research")
    np.testing.assert_allclose(result.outputs[0], matrix @ x, atol=0.01)
    assert result["macs"] == matrix.nnz


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_torch_matrix_is_a_model():
    torch = pytest.importorskip("torch")
    dense = torch.tensor(random(64).toarray())
    for matrix in (dense.to_sparse(), dense.to_sparse_csr(), dense.to_sparse_bsr((2, 2))):
        result = anesim.run(matrix, torch.ones(64), target="research")
        np.testing.assert_allclose(result.outputs[0], dense.sum(1), atol=0.01)


def test_complex_values_are_refused():
    with pytest.raises(anesim.Error, match="complex"):
        anesim.run(random(8) * 1j)


def test_solve():
    matrix, x = stencil(8, 8), np.arange(64.0)
    solution = anesim.solve(matrix, matrix @ x, target="research", tolerance=1e-12)
    assert solution
    np.testing.assert_allclose(solution.x, x, atol=1e-8)
    with pytest.warns(UserWarning, match="not converged"):
        assert not anesim.solve(matrix, target="research", max_iterations=2)


def test_a_sweep_of_solvers():
    matrix = stencil(8, 8)
    space = {"method": ["cg", "bicgstab"]}
    for row in anesim.sweep(models=[matrix], space=space, target="research").rows:
        single = anesim.solve(matrix, method=row["method"], target="research")
        assert (row["iterations"], row["latency_us"]) == (
            single["iterations"],
            single["latency_us"],
        )
