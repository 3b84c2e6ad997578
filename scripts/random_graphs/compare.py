"""Compares anesim with ONNX Runtime on seeded random ONNX graphs of one to four operators.

It prints each graph on which they differ, and fails if anesim gave no warning for one.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from scripts.anesim_cli import PROGRAM
from scripts.random_graphs import (
    arithmetic,
    fused,
    images,
    movement,
    products,
    quantised,
    sequences,
)
from scripts.random_graphs.graph import Array, Graph, InvalidError

OPERATORS = [
    (op, maker)
    for module in (arithmetic, products, movement, quantised, sequences, images, fused)
    for maker, names in module.GROUPS.items()
    for op in names.split()
]
TARGETS = ["m1", "m4"]  # They rewrite different operators.
TOLERANCE = 0.01  # Of the largest magnitude on the way to an output.
ATTEMPTS = 200


@dataclass
class Outcome:
    """`verdict` is same, warned, refused or different."""

    seed: int
    operators: list[str]
    verdict: str
    detail: str


def random_graph(seed: int) -> tuple[Graph, list[str]]:
    """The seeds take each operator in turn for the last node, so that none is rare."""
    for attempt in range(ATTEMPTS):
        g = Graph(np.random.default_rng([seed, attempt]))
        chosen = [g.pick(OPERATORS) for _ in range(g.between(0, 3))]
        chosen.append(OPERATORS[seed % len(OPERATORS)])
        try:
            for op, maker in chosen:
                maker(g, op)
        except InvalidError:
            continue
        return g, [op for op, _ in chosen]
    raise SystemExit(f"seed {seed}: ONNX Runtime ran no graph that ends in {chosen[-1][0]}")


def difference(actual: Array, expected: Array, scale: float, *, rounds: bool) -> str:
    """What is wrong with an output, if anything. Quantising `rounds`, so it may be off by one."""
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return f"{actual.dtype}{actual.shape} for {expected.dtype}{expected.shape}"
    # The engine has no NaN, as the manual says.
    known = ~np.isnan(expected)
    got, wanted = actual[known].astype(np.float64), expected[known].astype(np.float64)
    allowed = float(rounds and expected.itemsize == 1)
    if expected.dtype.kind == "f":
        allowed = TOLERANCE * max(scale / 2, np.abs(wanted[np.isfinite(wanted)]).max(initial=0))
    wrong = np.flatnonzero(~np.isclose(got, wanted, rtol=0, atol=allowed))
    if wrong.size == 0:
        return ""
    return f"{wrong.size} of {got.size} differ, such as {got[wrong[0]]} for {wanted[wrong[0]]}"


def compare(seed: int, keep: Path | None = None) -> Outcome:
    """Runs one graph. Its files are written to `keep` if that is given."""
    g, operators = random_graph(seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        onnx.save(g.model(list(g.unread)), folder / "model.onnx")
        command = [
            str(PROGRAM),
            "run",
            "model.onnx",
            "--output-dir=.",
            f"--target={g.pick(TARGETS)}",
        ]
        for name, array in g.inputs.items():
            np.save(folder / f"{name}.npy", array)
            command.append(f"--input={name}={name}.npy")
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        message = done.stderr.strip().replace("\n", " ")
        if done.returncode != 0:
            is_refusal = done.returncode == 2  # noqa: PLR2004
            return Outcome(seed, operators, "refused" if is_refusal else "different", message)
        rounds = any("Q" in op for op in operators)
        for i, expected in enumerate(g.unread.values()):
            actual = np.load(folder / f"output_{i}.npy")
            if found := difference(actual, expected.array, g.scale, rounds=rounds):
                detail = f"'{expected.name}': {found} {message}"
                is_explained = "differ from ONNX Runtime" in message or "overflow" in message
                return Outcome(seed, operators, "warned" if is_explained else "different", detail)
    return Outcome(seed, operators, "same", message)


def main() -> None:
    """Runs the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="the number of graphs")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder for the files of a single graph")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    verdicts: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        for outcome in pool.map(compare, seeds, [options.keep] * len(seeds), chunksize=20):
            verdicts[outcome.verdict] += 1
            if outcome.verdict != "same":
                print(outcome.seed, outcome.verdict, *outcome.operators, outcome.detail, flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    raise SystemExit(1 if verdicts["different"] else 0)


if __name__ == "__main__":
    main()
