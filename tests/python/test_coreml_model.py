"""A model of coremltools is a model."""

import shutil

import numpy as np
import pytest

import anesim
from scripts.anesim_cli import ROOT

DATA = ROOT / "tests" / "data" / "coreml"


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_package_gives_its_values(tmp_path, in_memory):
    shutil.unpack_archive(DATA / "palette4.zip", tmp_path)
    model = tmp_path / "palette4.mlpackage"
    if in_memory:
        model = pytest.importorskip("coremltools").models.MLModel(str(model))
    arrays = np.load(DATA / "palette4.npz")
    result = anesim.run(model, arrays["x"], target="m4")
    np.testing.assert_allclose(result.outputs[0], arrays["output_0"], atol=0.002)
