"""Fits the target `gemmini` to cycles of Gemmini's RTL, and prints the cross-validated error.

It needs the Python package, and the table that docs/design/systolic.md describes.
"""

import argparse
import csv
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

import anesim
from scripts.silicon.fit import FOLDS, NOISE, PRIOR, rounded
from scripts.silicon.targets import BUNDLED, Values, free_values, stated_value, write_values

Array = NDArray[np.float64]

TARGET = BUNDLED / "gemmini.yaml"
LAYER_COLUMNS = ("cin", "cout", "height", "width", "kernel_h", "kernel_w", "stride")
# The RTL was built with memories of many sizes. These hold every tile of the table.
MEMORIES = {"sram.size": "2MiB", "engine.accumulator_memory": "1MiB"}


@dataclass(frozen=True)
class Row:
    """One measured mapping of one layer."""

    layer: tuple[int, ...]
    program: anesim.Program
    rtl_cycles: int
    timeloop_cycles: int


def compile_row(cells: dict[str, str], folder: Path) -> Row:
    """The layer as a table of one row, with its tile and its order pinned."""
    layer = tuple(int(cells[column]) for column in LAYER_COLUMNS)
    cin, cout, height, width, kernel_h, kernel_w, stride = layer
    image = ((height - 1) * stride + kernel_h, (width - 1) * stride + kernel_w)
    table, pins = folder / "row.csv", folder / "pins.yaml"
    table.write_text(",".join(map(str, ("l", *image, kernel_h, kernel_w, cin, cout, stride))))
    tile = [1, 1, *(int(cells[f"tile_{axis}"]) for axis in ("cout", "height", "width"))]
    pin = {"tile": tile, "depth_tile": int(cells["tile_cin"]), "order": cells["order"].split()}
    pins.write_text(json.dumps({"layers": {"l": pin}}))
    program = anesim.compile(
        table, target=TARGET, set=MEMORIES, activation_format="int8", schedule=pins
    )
    return Row(layer, program, int(cells["rtl_cycles"]), int(cells["timeloop_cycles"]))


def read_rows(table: Path) -> list[Row]:
    """Compiles every row. The fitted keys are timing keys, so once is enough."""
    with table.open(newline="") as file, tempfile.TemporaryDirectory() as folder:
        return [compile_row(cells, Path(folder)) for cells in csv.DictReader(file)]


def ratios(rows: list[Row], values: Values) -> Array:
    """Each row's simulated cycles over its measured ones."""
    keys = {
        f.key: f"{round(x) if f.key == 'engine.task_overhead' else x}{f.unit}"
        for f, x in values.items()
    }
    return np.array(
        [anesim.run(row.program, set=keys)["engine_cycles"] / row.rtl_cycles for row in rows]
    )


def fit(rows: list[Row]) -> Values:
    """Starts from the middle of each range, so that no fold knows the full fit."""
    free = free_values(TARGET)
    middle = np.log([f.middle for f in free])

    def residuals(offsets: Array) -> Array:
        values = dict(zip(free, np.exp(middle + offsets - 1).tolist(), strict=True))
        return np.concatenate([np.log(ratios(rows, values)), PRIOR * (offsets - 1)])

    # The solver's steps are relative, so the variables start at 1 and not at 0.
    bounds = [np.log([getattr(f, end) for f in free]) - middle + 1 for end in ("low", "high")]
    best = least_squares(
        residuals,
        np.ones(len(free)),
        bounds=bounds,
        loss="soft_l1",
        f_scale=NOISE,
        diff_step=0.02,
        ftol=1e-3,
    ).x
    return {f: rounded(f, float(x)) for f, x in zip(free, np.exp(middle + best - 1), strict=True)}


def cross_validate(rows: list[Row]) -> Array:
    """The layers are dealt out to folds, so no fit sees any mapping of a held-out layer."""
    layers = sorted({row.layer for row in rows})
    found = np.zeros(len(rows))
    for fold in range(FOLDS):
        held_out = [i for i, row in enumerate(rows) if row.layer in layers[fold::FOLDS]]
        values = fit([row for i, row in enumerate(rows) if i not in held_out])
        found[held_out] = ratios([rows[i] for i in held_out], values)
    return found


def errors(found: Array) -> tuple[float, float]:
    """The median and the 90th percentile."""
    median, high = np.percentile(np.abs(found - 1), [50, 90])
    return float(median), float(high)


def main() -> None:
    """Prints the table of the manual."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the measurements")
    parser.add_argument(
        "--write", action="store_true", help="write the fitted values to the target"
    )
    options = parser.parse_args()

    rows = read_rows(options.table)
    if options.write:
        write_values(fit(rows))
    stated = {free: stated_value(free) for free in free_values(TARGET)}
    print("| Prediction | Median error | 90th percentile |\n|---|---|---|")
    for name, found in (
        ("anesim, cross-validated", cross_validate(rows)),
        ("anesim, as bundled", ratios(rows, stated)),
        ("Timeloop", np.array([row.timeloop_cycles / row.rtl_cycles for row in rows])),
    ):
        print("| {} | {:.1%} | {:.1%} |".format(name, *errors(found)))


if __name__ == "__main__":
    main()
