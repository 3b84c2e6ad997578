"""SCALE-Sim's hardware files and reports, against what SCALE-Sim 3.0.0 gives."""

import csv
import subprocess

import pytest

from scripts.anesim_cli import PROGRAM, ROOT, output_of, run

CONFIG = """[general]
run_name = small

[architecture_presets]
ArrayHeight:    {rows}
ArrayWidth:     {columns}
IfmapSramSzkB:    64
FilterSramSzkB:   32
OfmapSramSzkB:    128
IfmapOffset:    0
FilterOffset:   10000000
OfmapOffset:    20000000
Dataflow : {dataflow}
Bandwidth : 10

[sparsity]
SparsitySupport : false
SparseRep : ellpack_block

[run_presets]
InterfaceBandwidth: CALC
UseRamulatorTrace: False
"""
SMALL = CONFIG.format(rows=12, columns=14, dataflow="ws")
SIZES = ("in_height", "in_width", "kernel_h", "kernel_w", "cin", "cout", "stride")

with (ROOT / "tests" / "data" / "scale_sim_cycles.csv").open(newline="") as rows:
    ROWS = list(csv.DictReader(rows))


@pytest.fixture
def on(tmp_path):
    """Runs a table's text on a hardware file's."""

    def result(config, table="l,8,8,3,3,5,20,1", *options):
        (tmp_path / "a.cfg").write_bytes(config if isinstance(config, bytes) else config.encode())
        (tmp_path / "t.csv").write_text(table)
        return run(tmp_path / "t.csv", "--target", tmp_path / "a.cfg", *options)

    return result


@pytest.mark.parametrize("row", ROWS)
def test_compute_cycles_are_one_more_than_its_last_cycle(on, row):
    result = on(CONFIG.format(**row), ",".join(["l", *(row[size] for size in SIZES)]))
    assert result["layers"][0]["compute_cycles"] == int(row["compute_cycles"]) + 1


@pytest.mark.parametrize(
    ("dataflow", "figures"),
    [
        ("ws", (575, 66.964, 3240, 900, 2880)),
        # SCALE-Sim counts 876 here, since it adds the array's rows and columns for each fold.
        ("os", (413, 71.429, 3240, 2700, 720)),
        ("is", (671, 80.357, 1620, 2700, 2880)),
    ],
)
def test_the_reports(on, tmp_path, dataflow, figures):
    cycles, mapping, ifmap, filters, ofmap = figures
    config = CONFIG.format(rows=12, columns=14, dataflow=dataflow)
    on(config, "l,8,8,3,3,5,20,1\nm,4,4,1,1,1,1,1", "--scalesim-reports", tmp_path / "out")
    cells = {}
    for name in ("COMPUTE", "BANDWIDTH", "DETAILED_ACCESS"):
        with (tmp_path / "out" / f"{name}_REPORT.csv").open(newline="") as file:
            first, second = csv.DictReader(file)
        assert (first["LayerID"], second["LayerID"], first.pop("")) == ("0", "1", "")
        cells |= {column: float(value) for column, value in first.items()}
    assert (cells[" Total Cycles"], cells[" Stall Cycles"]) == (cycles + 1, 0)
    assert cells[" Mapping Efficiency %"] == pytest.approx(mapping, abs=1e-3)
    assert cells[" Overall Util %"] == pytest.approx(100 * 36 * 45 * 20 / (cycles + 1) / (12 * 14))
    assert (cells[" SRAM IFMAP Reads"], cells[" DRAM IFMAP Reads"]) == (ifmap, 320)
    assert (cells[" SRAM Filter Reads"], cells[" DRAM Filter Reads"]) == (filters, 900)
    assert (cells[" SRAM OFMAP Writes"], cells[" DRAM OFMAP Writes"]) == (ofmap, 720)
    assert cells[" Avg IFMAP SRAM BW"] == pytest.approx(ifmap / (cycles + 1))


def test_the_keys_become_a_target(on):
    result = on(SMALL.replace("CALC", "USER"))
    keys = ("sram.size", "engine.kernel_memory", "engine.accumulator_memory", "dram.bandwidth")
    assert [result["target"][key] for key in keys] == ["64KiB", "32KiB", "128KiB", "10GB/s"]
    assert result["warnings"] == []
    assert result["engine_cycles"] > on(SMALL)["engine_cycles"]


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.replace("\n", "\r\n").encode("utf-16"),
        SMALL.lower().replace(":", " = ").encode("utf-8-sig"),
        "# A note.\n" + SMALL.replace("12\n", "12 ; rows\n").replace("ws", '"WS"'),
        SMALL.replace("SzkB", "Sz").partition("[sparsity]")[0],
    ],
)
def test_a_file_as_people_save_it(on, saved):
    assert on(saved)["target"] == on(SMALL)["target"]


def test_keys_without_effect_are_named(on):
    (warning,) = on(SMALL.replace("False", "True") + "ReadRequestBuffer: 32\n")["warnings"]
    assert warning.endswith("no effect: UseRamulatorTrace, ReadRequestBuffer")


def test_sparsity_support_skips_zeros(on):
    table = "l,24,14,48,2:4"
    dense, sparse = (on(c, table)["layers"][0] for c in (SMALL, SMALL.replace(": false", ": true")))
    assert (dense["compute_cycles"], sparse["compute_cycles"]) == (4 * 60, 2 * 60)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ws", "rs", "line 13: Dataflow: "),
        ("ArrayWidth", "Width", "it has no ArrayWidth"),
        ("12\n", "0\n", "line 5: ArrayHeight: it must be above 0"),
        ("IfmapOffset", "ArrayHeight", "line 10: ArrayHeight is set twice"),
        ("[general]", "general", "line 1: expected a [section]"),
    ],
)
def test_a_bad_file_is_refused(on, old, new, message):
    with pytest.raises(SystemExit) as refusal:
        on(SMALL.replace(old, new))
    assert message in str(refusal.value)


def test_a_yaml_target_may_extend_it(tmp_path):
    (tmp_path / "a.cfg").write_text(SMALL)
    (tmp_path / "b.yaml").write_text("extends: a.cfg\nengine.cores: 2\n")
    assert "rows: 12" in output_of("targets", tmp_path / "b.yaml")


def test_a_key_of_another_array_is_not_ignored_in_silence():
    line = [PROGRAM, "run", "resnet18", "--set=engine.rows=64", "--strict"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "engine.rows changed nothing: it applies to engine.array=systolic" in done.stderr
