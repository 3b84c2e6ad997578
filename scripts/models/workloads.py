"""Weight-free graphs for the benchmarks, written with the onnx package alone."""

from typing import Any, NamedTuple, Self

import numpy as np
import onnx

HEADS, KV_HEADS, HEAD_SIZE, WIDTH, FFN = 32, 8, 128, 4096, 14336  # Llama 3 8B
VOCABULARY = 128256


class Graph:
    """Collects nodes, and names each value after its place."""

    def __init__(self) -> None:
        """Start an empty graph."""
        self.nodes: list[Any] = []
        self.inputs: list[Any] = []
        self.initializers: list[Any] = []

    def input(self, name: str, *shape: int, dtype: int = onnx.TensorProto.FLOAT16) -> str:
        """Add an input."""
        self.inputs.append(onnx.helper.make_tensor_value_info(name, dtype, shape))
        return name

    def weight(self, *shape: int) -> str:
        """Add an initializer that has a shape and no data."""
        name = f"weight{len(self.initializers)}"
        self.initializers.append(
            onnx.TensorProto(name=name, data_type=onnx.TensorProto.FLOAT16, dims=shape)
        )
        return name

    def constant(self, values: object, dtype: type = np.int64) -> str:
        """Add an initializer that has its values."""
        name = f"constant{len(self.initializers)}"
        self.initializers.append(onnx.numpy_helper.from_array(np.array(values, dtype=dtype), name))
        return name

    def node(self, op: str, *inputs: str, name: str = "", **attributes: object) -> str:
        """Add a node with one output."""
        name = name or f"{op}{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(op, inputs, [name], **attributes))
        return name

    def reshape(self, x: str, *shape: int) -> str:
        """Add a Reshape."""
        return self.node("Reshape", x, self.constant(shape))

    def slice(self, x: str, axis: int, start: int, end: int) -> str:
        """Add a Slice of one axis."""
        return self.node(
            "Slice", x, self.constant([start]), self.constant([end]), self.constant([axis])
        )

    def model(self, *outputs: str) -> onnx.ModelProto:
        """The finished model."""
        values = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = onnx.helper.make_graph(
            self.nodes, "workload", self.inputs, values, self.initializers
        )
        return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 23)])


def conv_stack(channels: int, depth: int) -> onnx.ModelProto:
    """3x3 convolutions with ReLU on a 540x960 image, from three channels back to three."""
    g = Graph()
    x = g.input("image", 1, 3, 540, 960)
    widths = [3, *[channels] * (depth - 1), 3]
    for layer in range(depth):
        x = g.node(
            "Relu",
            g.node("Conv", x, g.weight(widths[layer + 1], widths[layer], 3, 3), pads=[1] * 4),
        )
    return g.model(x)


def residual_stack(blocks: int) -> onnx.ModelProto:
    """ResNet's basic block on 64 channels of 28x28, repeated."""
    g = Graph()
    x = g.input("image", 1, 64, 28, 28)
    for _ in range(blocks):
        inner = g.node("Relu", g.node("Conv", x, g.weight(64, 64, 3, 3), pads=[1] * 4))
        inner = g.node("Conv", inner, g.weight(64, 64, 3, 3), pads=[1] * 4)
        x = g.node("Relu", g.node("Add", x, inner))
    return g.model(x)


class _Decoding(NamedTuple):
    """What the layers of a decode step share."""

    batch: int
    past: int
    capacity: int | None
    tables: list[str]

    @classmethod
    def start(cls, g: Graph, batch: int, past: int, capacity: int | None) -> Self:
        tables = [g.input(name, batch, 1, HEAD_SIZE // 2) for name in ("cos", "sin")]
        return cls(batch, past, capacity, tables)


def _updated_cache(g: Graph, name: str, new: str, step: _Decoding) -> str:
    """The live rows of a cache that grows by Concat, or has a fixed capacity and a ScatterND."""
    batch, past, capacity, _ = step
    old = g.input(f"past.{name}", batch, KV_HEADS, capacity or past, HEAD_SIZE)
    if capacity is None:
        return g.node("Concat", old, new, axis=2, name=f"present.{name}")
    indices = [[[[b, head, past]] for head in range(KV_HEADS)] for b in range(batch)]
    return g.slice(
        g.node("ScatterND", old, g.constant(indices), new, name=f"present.{name}"), 2, 0, past + 1
    )


def _llama_block(g: Graph, x: str, step: _Decoding, prefix: str) -> str:
    """A Llama 3 8B layer, with its heads repeated as PyTorch exports them."""
    batch, past, _, tables = step
    sizes = [HEADS * HEAD_SIZE, KV_HEADS * HEAD_SIZE, KV_HEADS * HEAD_SIZE]
    qkv = g.node(
        "MatMul", g.node("RMSNormalization", x, g.weight(WIDTH)), g.weight(WIDTH, sum(sizes))
    )
    q, k, v = (
        g.node(
            "Transpose",
            g.reshape(
                g.slice(qkv, 2, sum(sizes[:i]), sum(sizes[: i + 1])), batch, 1, -1, HEAD_SIZE
            ),
            perm=[0, 2, 1, 3],
        )
        for i in range(3)
    )
    q, k = (g.node("RotaryEmbedding", each, *tables) for each in (q, k))

    def repeated(name: str, new: str) -> str:
        live = g.node("Unsqueeze", _updated_cache(g, prefix + name, new, step), g.constant([2]))
        wide = g.node("Expand", live, g.constant([1, 1, HEADS // KV_HEADS, 1, 1]))
        return g.reshape(wide, batch, HEADS, past + 1, HEAD_SIZE)

    scores = g.node("MatMul", q, g.node("Transpose", repeated("key", k), perm=[0, 1, 3, 2]))
    weights = g.node("Softmax", g.node("Mul", scores, g.constant(HEAD_SIZE**-0.5, np.float16)))
    mixed = g.node("Transpose", g.node("MatMul", weights, repeated("value", v)), perm=[0, 2, 1, 3])
    x = g.node(
        "Add", x, g.node("MatMul", g.reshape(mixed, batch, 1, WIDTH), g.weight(WIDTH, WIDTH))
    )

    normed = g.node("RMSNormalization", x, g.weight(WIDTH))
    gate, up = (g.node("MatMul", normed, g.weight(WIDTH, FFN)) for _ in range(2))
    inner = g.node("Mul", g.node("Mul", gate, g.node("Sigmoid", gate)), up)
    return g.node("Add", x, g.node("MatMul", inner, g.weight(FFN, WIDTH)))


def llama_layer(batch: int, past: int, capacity: int | None) -> onnx.ModelProto:
    """One decode step of one layer."""
    g = Graph()
    x = g.input("hidden", batch, 1, WIDTH)
    x = _llama_block(g, x, _Decoding.start(g, batch, past, capacity), "")
    return g.model(x, "present.key", "present.value")


def llama_decode(layers: int, past: int) -> onnx.ModelProto:
    """One decode step from a token to its logits. With 32 layers it has 8.03 billion weights."""
    g = Graph()
    token = g.input("token", 1, 1, dtype=onnx.TensorProto.INT64)
    x = g.node("Gather", g.weight(VOCABULARY, WIDTH), token)
    step = _Decoding.start(g, 1, past, None)
    for layer in range(layers):
        x = _llama_block(g, x, step, f"{layer}.")
    x = g.node("RMSNormalization", x, g.weight(WIDTH))
    caches = [f"present.{layer}.{part}" for layer in range(layers) for part in ("key", "value")]
    return g.model(g.node("MatMul", x, g.weight(WIDTH, VOCABULARY)), *caches)


def movement_cases() -> dict[str, tuple[onnx.ModelProto, bool]]:
    """Each workload, and whether it has a cache."""
    return {
        "Llama 3 8B layer, Concat": (llama_layer(16, 4095, None), True),
        "Llama 3 8B layer, ScatterND": (llama_layer(16, 4095, 8192), True),
        "3x3 stack, 8 of 32 channels": (conv_stack(32, 8), False),
        "3x3 stack, 10 of 64 channels": (conv_stack(64, 10), False),
    }
