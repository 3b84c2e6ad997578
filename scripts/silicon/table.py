"""Reads a table of measurements, as configs/silicon/README.md describes it."""

import csv
import io
import math
from dataclasses import dataclass
from pathlib import Path

REQUIRED = ("chip", "workload", "latency_us")
WEIGHT_OPTIONS = {
    "none": (),
    "fp16": (),
    "int8": ("--weight-format", "int8"),
    "lut4": ("--weight-format", "lut4"),
    "w8a8": ("--activation-format", "int8"),
}


@dataclass(frozen=True)
class Row:
    """One measured latency."""

    id: str
    chip: str
    workload: str
    params: str
    weights: str
    latency_us: float
    copies: bool
    energy_uj: float | None
    flags: frozenset[str]

    @property
    def shape(self) -> tuple[str, str]:
        """What is the same in rows that ran one graph, on any chip and with any weights."""
        return self.workload, " ".join(sorted(self.params.split()))

    @property
    def options(self) -> tuple[str, ...]:
        """The command line's options for its weights."""
        zeros = self.weights.removeprefix("sparse")
        if zeros.isdigit():
            return ("--weight-format", "mask", "--prune", f"{zeros}%")
        if self.weights not in WEIGHT_OPTIONS:
            known = ", ".join([*WEIGHT_OPTIONS, "sparseNN"])
            raise ValueError(f"weights is '{self.weights}', and not one of {known}")
        return WEIGHT_OPTIONS[self.weights]


def positive(cells: dict[str, str], column: str) -> float:
    """A cell that must hold a number above zero."""
    try:
        value = float(cells[column])
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ValueError(f"{column} is '{cells[column]}', and not a positive number such as 12.5")
    return value


def parse_row(cells: dict[str, str], line: int) -> Row:
    """Refuses a cell that it cannot be sure of."""
    timer = cells.get("timer", "").lower() or "call"
    if timer not in {"call", "execute"}:
        raise ValueError(f"timer is '{timer}', and not call or execute")
    if not cells["chip"]:
        raise ValueError("it names no chip")
    energy = None
    if cells.get("power_w"):
        period = "loop_mean_us" if cells.get("loop_mean_us") else "latency_us"
        energy = positive(cells, "power_w") * positive(cells, period)
    row = Row(
        id=cells.get("id") or f"line {line}",
        chip=cells["chip"],
        workload=cells["workload"],
        params=cells.get("params", ""),
        weights=cells.get("weights", "").lower() or "fp16",
        latency_us=positive(cells, "latency_us"),
        copies=timer == "call",
        energy_uj=energy,
        flags=frozenset(cells.get("flags", "").split()),
    )
    _ = row.options
    return row


def read_table(path: Path) -> list[Row]:
    """Every row. A fault ends the script, with its line."""
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data[:2] in {b"\xff\xfe", b"\xfe\xff"} else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SystemExit(f"{path}: {error}") from error
    separator = max(",;\t", key=text.strip().partition("\n")[0].count)
    lines = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 1)
    filled = [(line, [c.strip() for c in cells]) for line, cells in lines if "".join(cells).strip()]
    header = [name.lower() for name in filled[0][1]] if filled else []
    if missing := [name for name in REQUIRED if name not in header]:
        raise SystemExit(f"{path}: its first row lacks the columns {', '.join(missing)}")
    rows = []
    for line, cells in filled[1:]:
        if any(cells[len(header) :]):
            raise SystemExit(f"{path}: line {line}: it has more cells than the header")
        padded = cells + [""] * len(header)
        try:
            rows.append(parse_row(dict(zip(header, padded, strict=False)), line))
        except ValueError as error:
            raise SystemExit(f"{path}: line {line}: {error}") from error
    if not rows:
        raise SystemExit(f"{path}: it has no measurements")
    return rows
