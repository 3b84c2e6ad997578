#!/usr/bin/env python3
"""Compare anesim with ONNX Runtime on trained models; exit 1 if one misses its criteria."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from models import export, registry
from models.accuracy import Accuracy, Array, failures, measure

BUILD = Path(__file__).resolve().parents[1] / "build"
ROW = "{:<14} {:>11} {:>9} {:>10} {:>13} {:>11}  {}"
HEADINGS = ("model", "relative L2", "cosine", "anesim top", "reference top", "host layers")


def run_reference(model: Path) -> tuple[dict[str, Path], list[Array]]:
    """The model's input files, which lie beside it, and ONNX Runtime's outputs for them."""
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    inputs = {value.name: model.parent / f"{value.name}.npy" for value in session.get_inputs()}
    return inputs, session.run(None, {name: np.load(file) for name, file in inputs.items()})


def run_anesim(
    anesim: str, model: Path, inputs: Mapping[str, Path], output_count: int
) -> tuple[list[Array], int]:
    """The simulated outputs, and the number of layers placed on the host."""
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch) / "result.json"
        command = [anesim, "run", str(model), "--output-dir", scratch, "--json", str(result)]
        for name, file in inputs.items():
            command += ["--input", f"{name}={file}"]
        status = subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode
        if status != 0:
            raise ChildProcessError(f"anesim exited with status {status}")
        outputs = [np.load(Path(scratch) / f"output_{i}.npy") for i in range(output_count)]
        layers = json.loads(result.read_text(encoding="utf-8"))["layers"]
    return outputs, sum(layer["unit"] == "host" for layer in layers)


def format_cells(accuracy: Accuracy) -> list[object]:
    """The table's columns between the model's name and the verdict."""
    return [
        f"{accuracy.relative_l2:.3%}",
        f"{accuracy.cosine:.6f}",
        accuracy.top_class,
        accuracy.reference_top_class,
        accuracy.host_layers,
    ]


def check(name: str, model: Path, anesim: str) -> bool:
    """Print one model's row and return whether it passed."""
    try:
        inputs, references = run_reference(model)
        outputs, host_layers = run_anesim(anesim, model, inputs, len(references))
        accuracy = measure(outputs, references, host_layers)
    except (OSError, ValueError) as error:
        cells: list[object] = ["-" for _ in HEADINGS[1:]]
        missed = [str(error)]
    else:
        cells = format_cells(accuracy)
        missed = failures(accuracy, registry.MODELS[name].criteria)
    print(ROW.format(name, *cells, f"FAIL: {'; '.join(missed)}" if missed else "pass"), flush=True)
    return not missed


def main() -> int:
    """Check the models named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    registry.add_names_argument(parser)
    parser.add_argument(
        "--dir",
        type=Path,
        default=BUILD / "trained",
        help="exports are kept in DIR/EXPORTER/NAME and made if missing (default: build/trained)",
    )
    parser.add_argument("--exporter", choices=export.EXPORTERS, default=export.DEFAULT_EXPORTER)
    parser.add_argument(
        "--anesim", default=str(BUILD / "anesim"), help="the program (default: build/anesim)"
    )
    args = parser.parse_intermixed_args()
    if shutil.which(args.anesim) is None:
        parser.error(f"no program at {args.anesim}; build it, or name it with --anesim")

    paths = {name: args.dir / args.exporter / name / export.MODEL_FILE for name in args.names}
    for name, path in paths.items():
        if not path.exists():
            weights = export.export_trained(registry.MODELS[name], path.parent, args.exporter)
            print(f"exported {path} (weights: {weights})", file=sys.stderr)

    print(ROW.format(*HEADINGS, "verdict"), flush=True)
    passed = [check(name, path, args.anesim) for name, path in paths.items()]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
