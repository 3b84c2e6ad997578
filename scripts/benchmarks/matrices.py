"""Measures the time and memory that large sparse matrices take, and the solvers' iterations."""

import json
import tempfile
from pathlib import Path

import numpy as np
import scipy.io
from scipy.sparse import linalg

from scripts.anesim_cli import PROGRAM, output_of, run
from scripts.benchmarks.measure import process
from scripts.studies.matrices import stencil


def scaling(path: Path) -> None:
    """A stencil, and one with ten times the non-zeros."""
    print("| Rows | Non-zeros | Traffic / values and vectors | Time and memory |")
    print("|---" * 4 + "|")
    for sides in ((64, 64, 64), (64, 64, 640)):
        matrix = stencil(*sides)
        scipy.io.mmwrite(path, matrix, symmetry="general")
        result = run(path, "--target=research")
        moved = result["dram_read_bytes"] + result["dram_write_bytes"]
        ratio = moved / (2 * (matrix.nnz + 2 * matrix.shape[0]))
        cost = process(PROGRAM, "run", path, "--target=research")
        print(f"| {matrix.shape[0]:,} | {matrix.nnz:,} | {ratio:.2f} | {cost} |")


def solvers(path: Path) -> None:
    """Both solve to 1e-8, from a right-hand side of ones."""
    systems = {
        "Laplacian on 32 x 32 x 32": (stencil(32, 32, 32), linalg.cg),
        "Convection-diffusion on 64 x 64, times 1e6": (
            stencil(64, 64, wind=0.3) * 1e6,
            linalg.bicgstab,
        ),
    }
    print(
        "\n| System | Method | Residual | Iterations | SciPy's | Products | Latency | On the host |"
    )
    print("|---" * 8 + "|")
    for name, (matrix, method) in systems.items():
        scipy.io.mmwrite(path, matrix)
        steps: list[object] = []
        method(matrix, np.ones(matrix.shape[0]), rtol=1e-8, callback=steps.append)
        r = json.loads(output_of("solve", path, "--target=research", "--json=-"))
        print(
            f"| {name} | {r['method']} | {r['residual']:.1e} | {r['iterations']} | {len(steps)} | "
            f"{r['products']} | {r['latency_us'] / 1000:.0f} ms | "
            f"{r['host_us'] / r['latency_us']:.0%} |"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scaling(Path(folder) / "a.mtx")
        solvers(Path(folder) / "a.mtx")
