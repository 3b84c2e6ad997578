"""Training from Python, alone and in a sweep."""

from pathlib import Path

import numpy as np
import pytest

import anesim

DATA = Path(__file__).parents[1] / "data" / "training"


def test_arrays_train_a_model():
    arrays = np.load(DATA / "cnn.npz")
    options = {"loss": "cross-entropy", "steps": 5, "learning_rate": 0.1}
    result = anesim.train(DATA / "cnn.onnx", arrays["x"], arrays["labels"], **options)
    assert result.losses == pytest.approx(arrays["sgd-frozen/losses"], rel=0.03)
    expected = arrays["sgd-frozen/gradient/11.bias"]
    np.testing.assert_allclose(result.gradients["11.bias"], expected, atol=0.002)
    assert result.weights["11.weight"].shape == (5, 54)


def test_a_sweep_has_the_scalars_of_training():
    space = {"loss": ["mse"], "optimizer": ["sgd", "adam"]}
    sgd, adam = anesim.sweep(models=[str(DATA / "cnn.onnx")], space=space).to_pandas().itertuples()
    assert adam.optimizer_state_bytes == 3 * sgd.optimizer_state_bytes > 0
