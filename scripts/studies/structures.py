"""Times a sparse product in each format for matrices of five structures, and plots it."""

import argparse
import json
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import scipy.io

from scripts.anesim_cli import ROOT, output_of, run
from scripts.studies.matrices import STRUCTURES, stencil

FORMATS = ["csr", "csc", "coo", "dcsr", "bsr", "dia", "delta4", "mask"]
SIDE = 40


def plot(times: dict[str, dict[str, float]], path: Path) -> None:
    """Draws a group of bars for each structure."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "anesim"})
    figure, axes = plt.subplots(figsize=(8, 4), layout="constrained")
    width = 1 / (len(FORMATS) + 1)
    for index, name in enumerate(FORMATS):
        shown = {
            i + index * width: row[name] for i, row in enumerate(times.values()) if name in row
        }
        axes.bar(list(shown), list(shown.values()), width, label=name)
    axes.set_xticks([i + (len(FORMATS) - 1) * width / 2 for i in range(len(times))], list(times))
    axes.set(ylabel="Engine time (us)", yscale="log")
    axes.set_title(f"Sparse matrix-vector products of {SIDE**3:,} rows on the research target")
    axes.grid(alpha=0.3, axis="y")
    figure.legend(frameon=False, loc="outside right center")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    """Prints the table of the manual, and writes its plot."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=ROOT / "docs" / "images" / "structures.svg")
    options = parser.parse_args()

    matrices = {name: make(SIDE**3) for name, make in STRUCTURES.items()}
    matrices["stencil"] = stencil(SIDE, SIDE, SIDE)
    times: dict[str, dict[str, float]] = {}
    print(f"| Structure | Non-zeros | {' | '.join(FORMATS)} | Imbalance |")
    print("|---" * (len(FORMATS) + 3) + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name, matrix in matrices.items():
            path = Path(folder) / f"{name}.mtx"
            scipy.io.mmwrite(path, matrix)
            csr = run(path, "--target=research")
            compared = json.loads(output_of("formats", path, "--target=research", "--json=-"))
            latencies = compared["layers"][0]["latency_us"]
            row = {f: latencies[f] - csr["dispatch_us"] for f in FORMATS if f in latencies}
            times[name] = row
            best = min(row, key=row.__getitem__)
            cells = {f: f"**{us:.0f}**" if f == best else f"{us:.0f}" for f, us in row.items()}
            shown = " | ".join(cells.get(f, "-") for f in FORMATS)
            imbalance = csr["layers"][0]["core_imbalance"]
            print(f"| {name} | {matrix.nnz:,} | {shown} | {imbalance:.2f} |")
    plot(times, options.plot)


if __name__ == "__main__":
    main()
