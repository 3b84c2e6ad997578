"""Small models whose results are exact."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper


def model_of(nodes, inputs, outputs, weights, dtype=onnx.TensorProto.FLOAT):
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(name, dtype, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, dtype, None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


@pytest.fixture
def integers():
    """Makes arrays of small integers, whose products are exact in fp16."""
    random = np.random.default_rng(0)
    return lambda *shape: random.integers(-3, 4, shape).astype(np.float32)


@pytest.fixture
def weight(integers):
    return integers(64, 48)


@pytest.fixture
def product(weight):
    """`x @ weight`, twice over from one shared constant."""
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["y"], name="first"),
        helper.make_node("MatMul", ["x", "w"], ["z"], name="second"),
    ]
    return model_of(nodes, {"x": [8, 64]}, ["y", "z"], {"w": weight})


@pytest.fixture
def convolution(integers):
    node = helper.make_node("Conv", ["x", "w"], ["y"], name="conv")
    return model_of([node], {"x": ["n", 4, 3, 3]}, ["y"], {"w": integers(6, 4, 3, 3)})
