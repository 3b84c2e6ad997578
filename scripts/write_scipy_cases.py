#!/usr/bin/env python3
"""Write seeded matrices with SciPy's sparse arrays of them, which the format tests compare with."""

import argparse
from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy
from scipy import sparse

Matrix = npt.NDArray[np.int64]

# Rows, columns, density, and a block shape. SciPy needs blocks that divide the matrix.
CASES = [
    (4, 6, 0.4, (2, 3)),
    (8, 12, 0.15, (4, 4)),
    (9, 10, 0.06, (3, 2)),
    (1, 7, 0.5, (1, 7)),
    (6, 4, 1.0, (2, 1)),
    (4, 4, 0.0, (2, 2)),
]


def line(name: str, elements: npt.ArrayLike) -> str:
    """An array as `name: elements`."""
    return " ".join([f"{name}:", *map(str, np.ravel(elements))])


def describe(matrix: Matrix, block: tuple[int, int]) -> list[str]:
    """The matrix, and then each format followed by its arrays under anesim's names."""
    csr, csc, coo = sparse.csr_array(matrix), sparse.csc_array(matrix), sparse.coo_array(matrix)
    bsr = sparse.bsr_array(matrix, blocksize=block)
    bsr.sort_indices()
    lines = [line("shape", matrix.shape), line("matrix", matrix)]
    for name, level, stored in [
        ("csr", "j", csr),
        ("csc", "i", csc),
        (f"bsr{block}", f"j / {block[1]}", bsr),
    ]:
        lines += [
            f"format: {name}",
            line(f"{level} positions", stored.indptr),
            line(f"{level} coordinates", stored.indices),
            line("values", stored.data),
        ]
    return [
        *lines,
        "format: coo",
        line("i coordinates", coo.row),
        line("j coordinates", coo.col),
        line("values", coo.data),
    ]


def main() -> None:
    """Write the cases to the file named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="tests/data/scipy_cases.txt")
    path = parser.parse_args().file
    random = np.random.default_rng(1)
    lines = [f"# Written by scripts/write_scipy_cases.py with SciPy {scipy.__version__}."]
    for rows, columns, density, block in CASES:
        shape = (rows, columns)
        lines += describe(
            random.integers(-99, 100, shape) * (random.random(shape) < density), block
        )
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
