"""`anesim solve` reaches full accuracy, or says why it cannot."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import linalg

from scripts.studies.matrices import stencil


def solved(matrix_case, matrix, *options):
    case = matrix_case(matrix)
    b = np.random.default_rng(0).normal(size=matrix.shape[0])
    np.save(case.folder / "b.npy", b)
    answer = case.command("solve", "--rhs=b.npy", "--output-dir=.", *options)
    if answer.y is not None:
        residual = np.linalg.norm(b - matrix @ answer.y) / np.linalg.norm(b)
        assert answer.json["residual"] == pytest.approx(residual, rel=0.01, abs=1e-13)
    return answer, b


def iterations_of(method, matrix, b):
    steps = []
    method(matrix, b, rtol=1e-8, callback=steps.append)
    return len(steps)


@pytest.mark.parametrize(
    ("matrix", "method"),
    [(stencil(10, 10, 10), linalg.cg), (stencil(24, 24, wind=0.3) * 1e6, linalg.bicgstab)],
)
def test_full_accuracy_in_about_scipys_iterations(matrix_case, matrix, method):
    answer, b = solved(matrix_case, matrix)
    result = answer.json
    assert (answer.status, result["method"], answer.y.dtype) == (0, method.__name__, np.float64)
    assert result["residual"] <= 1e-8
    assert result["iterations"] < 2.2 * iterations_of(method, matrix, b)
    on_engine = result["latency_us"] - result["host_us"]
    assert on_engine == pytest.approx(
        result["products"] * result["product"]["latency_us"], rel=0.01
    )
    assert result["host_us"] > 0
    assert result["energy_uj"] > result["products"] * result["product"]["energy_uj"]


def spread(size, seed):
    return sparse.diags_array(10.0 ** np.random.default_rng(seed).uniform(-2, 2, size))


@pytest.mark.parametrize(
    ("matrix", "options"),
    [
        (stencil(8, 8) + sparse.eye_array(64), ["--method=jacobi"]),
        (stencil(12, 12) * -1e-30, ["--method=cg", "--reorder=rcm"]),
        (spread(144, 1) @ stencil(12, 12) @ spread(144, 1) * 1e20, ["--method=cg"]),
        (spread(144, 1) @ stencil(12, 12, wind=1), ["--weight-format=auto"]),
        # With the residual as its shadow, BiCGSTAB divides by zero on a skew-symmetric matrix.
        (sparse.diags_array([-1.0, 1.0], offsets=[-1, 1], shape=(2, 2)), []),
        # Its condition number is 1e5, so rounding it to fp16 leaves no digit of the answer.
        (spread(500, 2) ** 0.01 @ stencil(500) @ spread(500, 2) ** 0.01, ["--method=cg"]),
    ],
)
def test_awkward_systems_converge(matrix_case, matrix, options):
    answer, _ = solved(matrix_case, matrix, *options)
    assert (answer.status, answer.json["residual"] <= 1e-8) == (0, True), answer.errors


NEUMANN = stencil(6, 6) - sparse.diags_array(stencil(6, 6).sum(axis=1))


@pytest.mark.parametrize(
    ("matrix", "options", "status", "message"),
    [
        (stencil(6)[:5], [], 2, "not square"),
        # SciPy's BiCGSTAB breaks down on this skew-symmetric matrix too.
        (sparse.diags_array([-1.0, 1.0], offsets=[-1, 1], shape=(10, 10)), [], 1, "stagnates"),
        (sparse.diags_array([1.0, 0, 1]), [], 1, "singular: row 2"),
        (NEUMANN, ["--method=cg"], 1, "singular"),
        (NEUMANN, ["--method=bicgstab"], 1, "singular"),
        (NEUMANN, ["--method=jacobi"], 1, "singular"),
        (stencil(6, 6) - 2 * sparse.eye_array(36), ["--method=cg"], 1, "indefinite"),
        (stencil(6, 6) - 2 * sparse.eye_array(36), ["--method=jacobi"], 1, "diverges"),
        (stencil(6, wind=1), ["--method=cg"], 1, "not symmetric"),
        (stencil(6, 6), ["--tolerance=1e-30"], 1, "stagnates"),
        (stencil(6, 6), ["--max-iterations=3"], 1, "after 3 iterations"),
    ],
)
def test_a_failure_says_why(matrix_case, matrix, options, status, message):
    answer, _ = solved(matrix_case, matrix, *options)
    assert (answer.status, message in answer.errors) == (status, True), answer.errors
    assert not answer.json.get("converged")
