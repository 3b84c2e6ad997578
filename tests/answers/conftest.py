"""Runs the program on models that are written in ONNX's text syntax."""

import json
import subprocess
from dataclasses import dataclass

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
import scipy.io

from scripts.anesim_cli import PROGRAM


@dataclass
class Answer:
    """What one command gave."""

    status: int
    json: dict
    errors: str
    y: np.ndarray | None


class Case:
    """A model and its inputs, as files."""

    def __init__(self, folder, text, opset, weights, inputs):
        """`text` is the graph, and any functions after it."""
        header = f'<ir_version: 9, opset_import: ["": {opset}, "local": 1, "com.microsoft": 1]>'
        self.folder, self.model = folder, onnx.parser.parse_model(f"{header} g {text}")
        self.inputs = {k: v if hasattr(v, "dtype") else np.float32(v) for k, v in inputs.items()}
        self.model.graph.initializer.extend(
            onnx.numpy_helper.from_array(np.asarray(v, np.float32), k) for k, v in weights.items()
        )
        onnx.save(self.model, folder / "m.onnx")
        self.subject = ["m.onnx"]
        self.save_inputs()

    def save_inputs(self):
        """Each is named after its input."""
        for name, array in self.inputs.items():
            np.save(self.folder / f"{name}.npy", array)

    def call(self, *arguments):
        """Runs the program in the case's folder."""
        line = [PROGRAM, *arguments]
        return subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=False)

    def command(self, *arguments):
        """With the inputs, and with the result as JSON."""
        inputs = [f"--input={name}={name}.npy" for name in self.inputs]
        output = self.folder / "output_0.npy"
        output.unlink(missing_ok=True)
        done = self.call(arguments[0], *self.subject, *arguments[1:], *inputs, "--json=-")
        y = np.load(output) if output.exists() else None
        return Answer(done.returncode, json.loads(done.stdout or "{}"), done.stderr, y)

    def run(self, *options):
        """Computes values if there are inputs."""
        return self.command("run", *options, *(["--output-dir=."] if self.inputs else []))

    def reference(self):
        """ONNX Runtime's first output."""
        return onnxruntime.InferenceSession(self.model.SerializeToString()).run(None, self.inputs)[
            0
        ]


@pytest.fixture
def case(tmp_path):
    """Makes a `Case`. Keywords are its inputs."""
    return lambda text, opset=19, weights=None, **x: Case(tmp_path, text, opset, weights or {}, x)


class MatrixCase(Case):
    """A sparse matrix, on a target that decodes every format."""

    def __init__(self, folder, matrix, inputs):
        """Writes the files."""
        self.folder, self.path, self.inputs = folder, folder / "a.mtx", inputs
        self.subject = ["a.mtx", "--target=research"]
        scipy.io.mmwrite(self.path, matrix)
        self.save_inputs()


@pytest.fixture
def matrix_case(tmp_path):
    """Makes a `MatrixCase`. Keywords are its inputs."""
    return lambda matrix, **inputs: MatrixCase(tmp_path, matrix, inputs)


@pytest.fixture
def normal():
    """Makes seeded arrays that fp16 holds exactly."""
    random = np.random.default_rng(0)
    return lambda *shape, mean=0, spread=1: np.float32(
        np.float16(random.normal(mean, spread, shape))
    )
