#!/usr/bin/env python3
"""Write the node tests of the installed onnx package as folders, for ANESIM_NODE_TESTS."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case import node


def write_tensors(folder: Path, prefix: str, values: list[object]) -> None:
    """Sequences and optionals are left out; anesim refuses their models before reading any."""
    for index, value in enumerate(values):
        is_array = isinstance(value, (np.ndarray, np.generic))
        tensor = onnx.numpy_helper.from_array(np.asarray(value)) if is_array else value
        if isinstance(tensor, onnx.TensorProto):
            (folder / f"{prefix}_{index}.pb").write_bytes(tensor.SerializeToString())


def main() -> None:
    """Write every case into the folder named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    warnings.simplefilter("ignore")  # Cases overflow and divide by zero on purpose.
    cases = node.collect_testcases()
    for case in cases:
        data = root / case.name / "test_data_set_0"
        data.mkdir(parents=True, exist_ok=True)
        (data.parent / "model.onnx").write_bytes(case.model.SerializeToString())
        inputs, outputs = case.data_sets[0]
        write_tensors(data, "input", inputs)
        write_tensors(data, "output", outputs)
    print(f"wrote {len(cases)} cases of onnx {onnx.__version__} to {root}")


if __name__ == "__main__":
    main()
