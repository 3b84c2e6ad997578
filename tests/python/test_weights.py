"""The weights callback."""

import numpy as np
import pytest
from scipy import sparse

import anesim


def formats(result):
    return {layer["name"]: layer["weight_format"] for layer in result.layers if layer["cycles"]}


def test_one_of_two_layers_that_share_a_weight_is_replaced(product, weight, integers):
    x, new = integers(8, 64), integers(48, 64)

    def choose(layer):
        assert (layer.op, layer.weight, layer.shape) == ("matmul", "w", (48, 64))
        np.testing.assert_array_equal(layer.matrix, weight.T)
        assert not layer.matrix.flags.writeable
        return new if layer.name == "first" else None

    y, z = anesim.run(product, x, weights=choose).outputs
    np.testing.assert_array_equal(y, x @ new.T)
    np.testing.assert_array_equal(z, x @ weight)


@pytest.mark.parametrize("shape", [(6, 36), (6, 4, 3, 3)])
def test_a_kernel_is_a_matrix_or_has_its_own_shape(convolution, integers, shape):
    x, new = integers(2, 4, 3, 3), integers(*shape)
    y = anesim.run(convolution, {"x": x}, weights=lambda _: new).outputs[0]
    np.testing.assert_array_equal(y.reshape(2, 6), x.reshape(2, 36) @ new.reshape(6, 36).T)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.coo_matrix, sparse.bsr_array])
def test_a_scipy_matrix_is_streamed_sparse(product, integers, kind):
    x, new = integers(8, 64), integers(48, 64) * (integers(48, 64) == 3)
    dense = anesim.run(product, target="research", weights=lambda _: new)
    result = anesim.run(product, x, target="research", weights=lambda _: kind(new))
    np.testing.assert_array_equal(result.outputs[0], x @ new.T)
    assert result.weight_bytes < dense.weight_bytes / 2


def test_formats_are_those_of_a_weights_file(product):
    choices = {"first": "lut4", "second": anesim.Weights(format="mask", prune=0.75)}
    result = anesim.run(product, weights=lambda layer: choices[layer.name])
    layers = {"first": {"format": "lut4"}, "second": {"format": "mask", "prune": 0.75}}
    assert formats(result) == {"first": "lut4", "second": "mask"}
    assert result.layers == anesim.run(product, weights={"layers": layers}).layers


def test_a_weight_free_model_takes_formats():
    def choose(layer):
        assert layer.matrix is None
        return "lut4"

    chosen = anesim.run("resnet18", weights=choose)
    assert chosen.engine_cycles == anesim.run("resnet18", weight_format="lut4").engine_cycles


def test_a_wrong_shape_is_refused(product, weight):
    with pytest.raises(anesim.Error, match=r"first.*64x48.*48x64"):
        anesim.run(product, weights=lambda _: weight)


def test_the_callbacks_exception_reaches_the_caller(product):
    with pytest.raises(ZeroDivisionError):
        anesim.run(product, weights=lambda _: 1 / 0)
