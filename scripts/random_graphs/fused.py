"""ONNX Runtime's fused operators, and the cache that attention writes."""

import numpy as np

from scripts.random_graphs.arithmetic import Maker
from scripts.random_graphs.graph import CONTRIBUTED, Graph

WIDTH = 16


def activation(g: Graph, op: str) -> None:
    """All but one add a bias first."""
    x = g.take()
    g.node(op, x, None if op.endswith("QuickGelu") else g.weight(x.shape[-1]))


def norm(g: Graph, op: str) -> None:
    """Each is over the last axis."""
    shape = [*g.each(2, 1, 4), WIDTH]
    if op.endswith("EmbedLayerNormalization"):
        tokens = g.input(g.numbers(shape[:2], np.int32, 0, 4))
        tables = g.weight(5, WIDTH), g.weight(5, WIDTH), None
        g.node(op, tokens, None, *tables, g.weight(WIDTH), g.weight(WIDTH), outputs=2)
    elif "Skip" in op:
        g.node(op, g.weight(*shape), g.weight(*shape), g.weight(WIDTH), g.maybe(g.weight(WIDTH)))
    else:
        g.node(op, g.weight(*shape), g.weight(WIDTH))


def product(g: Graph, op: str) -> None:
    """With an activation, or with its operands turned."""
    if op.endswith("Conv"):
        x = g.take((4,), span=(-3, 3))
        g.node(
            op,
            x,
            g.weight(3, x.shape[1], 1, 1),
            g.maybe(g.weight(3)),
            activation=g.pick(["Relu", "Tanh"]),
        )
    elif op.endswith("Gemm"):
        x = g.take((2,), span=(-3, 3))
        g.node(op, x, g.weight(x.shape[1], 4), g.weight(4), activation="Relu")
    else:
        turns = {f"trans{kind}{side}": g.maybe(1) for kind in ("", "Batch") for side in "AB"}
        g.node(op, g.weight(3, 3, 3), g.weight(3, 3, 3), alpha=g.maybe(0.5), **turns)


def attention(g: Graph, op: str) -> None:
    """With items of several lengths."""
    batch, length = g.each(2, 1, 4)
    x, keys, values = (g.weight(batch, length, WIDTH) for _ in range(3))
    lengths = g.maybe(g.either(np.array(g.each(batch, 1, length), np.int32)))
    bias = g.weight(3 * WIDTH)
    if op.endswith("RotaryEmbedding"):
        positions = g.either(g.numbers([batch, length], np.int64, 0, 5))
        g.node(op, x, positions, g.weight(6, 4), g.weight(6, 4), interleaved=g.maybe(1))
    elif op.endswith("GroupQueryAttention"):
        last, total = g.constant([length - 1] * batch, np.int32), g.constant(length, np.int32)
        g.node(
            op,
            g.weight(batch, length, 2 * WIDTH),
            keys,
            values,
            None,
            None,
            last,
            total,
            num_heads=4,
            kv_num_heads=2,
            local_window_size=g.maybe(2),
            outputs=3,
        )
    elif op.endswith("MultiHeadAttention"):
        g.node(op, x, keys, values, g.maybe(bias), lengths, num_heads=2)
    else:
        weights = g.weight(WIDTH, 3 * WIDTH, low=-0.4, high=0.4)
        g.node(op, x, weights, bias, lengths, num_heads=2, unidirectional=g.maybe(1))


def cache(g: Graph, op: str) -> None:
    """Each item of the batch has its own position."""
    x = g.take((3, 4))
    rows = g.between(1, x.shape[-2])
    starts = g.either(np.array(g.each(x.shape[0], 0, x.shape[-2] - rows)))
    g.node(
        op,
        x,
        g.weight(*x.shape[:-2], rows, x.shape[-1]),
        g.maybe(starts),
        mode=g.maybe("circular"),
        moves=True,
    )


def contributed(names: str) -> str:
    """Puts each name in ONNX Runtime's domain."""
    return " ".join(f"{CONTRIBUTED}.{name}" for name in names.split())


GROUPS: dict[Maker, str] = {
    activation: contributed("BiasGelu FastGelu QuickGelu"),
    norm: "SimplifiedLayerNormalization "
    + contributed(
        "SkipLayerNormalization SkipSimplifiedLayerNormalization EmbedLayerNormalization"
    ),
    product: contributed("FusedConv FusedGemm FusedMatMul"),
    attention: contributed("Attention MultiHeadAttention GroupQueryAttention RotaryEmbedding"),
    cache: "TensorScatter",
}
