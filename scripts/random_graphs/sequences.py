"""Recurrent cells, loops, sequences, and operators whose sizes depend on values."""

import numpy as np
from onnx import TensorProto, helper

from scripts.random_graphs.arithmetic import Maker
from scripts.random_graphs.graph import Graph, Value

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def cell(g: Graph, op: str) -> None:
    """In any direction, with sequences of several lengths."""
    x = g.take((3,), span=(-2, 2))
    (steps, batch, inputs), size = x.shape, g.between(1, 5)
    direction = g.pick(["forward", "reverse", "bidirectional"])
    sides, rows = 1 + (direction == "bidirectional"), GATES[op] * size

    def weight(*shape: int) -> Value:
        return g.weight(sides, *shape, low=-0.4, high=0.4)

    lengths = g.maybe(g.either(np.array(g.each(batch, 1, steps), np.int32)))
    rest = [g.maybe(weight(2 * rows)), lengths, g.maybe(weight(batch, size))]
    if op == "LSTM":
        rest += [g.maybe(weight(batch, size)), g.maybe(weight(3 * size))]
    g.node(
        op,
        x,
        weight(rows, inputs),
        weight(rows, size),
        *rest,
        hidden_size=size,
        direction=direction,
        clip=g.maybe(1.5),
        linear_before_reset=g.maybe(1),
        outputs=g.between(1, 2),
    )


def reverse(g: Graph, op: str) -> None:
    """The batch is either of the first two axes."""
    x, time = g.take((2, 3)), g.between(0, 1)
    lengths = g.either(np.array(g.each(x.shape[1 - time], 1, x.shape[time])))
    g.node(op, x, lengths, time_axis=time, batch_axis=1 - time, moves=True)


def loop(g: Graph, op: str) -> None:
    """Each turn adds to a total, and collects its negative."""
    x = g.take((2, 3), span=(-3, 3))

    def declare(name: str, kind: int = TensorProto.FLOAT, shape: list[int] | None = None) -> object:
        return helper.make_tensor_value_info(name, kind, shape)

    added = "row" if op == "Scan" else x.name
    nodes = [
        helper.make_node("Add", ["old", added], ["new"]),
        helper.make_node("Neg", ["new"], ["out"]),
    ]
    outputs = [declare("new"), declare("out")]
    if op == "Scan":
        body = helper.make_graph(nodes, "body", [declare("old"), declare("row")], outputs)
        g.node(
            op,
            g.weight(*x.shape[1:]),
            x,
            body=body,
            num_scan_inputs=1,
            outputs=2,
            scan_input_directions=g.maybe([1]),
            scan_output_axes=g.maybe([1]),
        )
        return
    inputs = [
        declare("i", TensorProto.INT64, []),
        declare("on", TensorProto.BOOL, []),
        declare("old"),
    ]
    nodes.append(helper.make_node("Identity", ["on"], ["still"]))
    body = helper.make_graph(
        nodes, "body", inputs, [declare("still", TensorProto.BOOL, []), *outputs]
    )
    g.node(
        op,
        g.either(np.asarray(g.between(1, 4))),
        g.constant(True, np.bool_),
        x,
        body=body,
        outputs=2,
    )


def inner(g: Graph, op: str, *inputs: Value | None, **attributes: object) -> Value:
    """A node whose result is no tensor, and so is never an output."""
    name = g.name()
    g.nodes.append(helper.make_node(op, [v.name for v in inputs if v], [name], **attributes))
    return Value(name, np.zeros(0), all(v.exact for v in inputs if v))


def sequence(g: Graph, op: str) -> None:
    """Builds a sequence, changes it, and reads it back."""
    x = g.take()
    position = g.constant(g.between(-2, 1))
    if op == "SplitToSequence":
        items = inner(g, op, x, axis=g.axis(x.rank), keepdims=g.between(0, 1))
    elif op == "SequenceEmpty":
        items = inner(g, "SequenceInsert", inner(g, op), x)
    else:
        items = inner(g, "SequenceConstruct", x, g.weight(*x.shape))
    if op in {"SequenceInsert", "SequenceErase"}:
        items = inner(
            g, op, items, g.weight(*x.shape) if op == "SequenceInsert" else None, g.maybe(position)
        )
    if op == "SequenceMap":
        a, b = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "ab")
        items = inner(
            g,
            op,
            items,
            body=helper.make_graph([helper.make_node("Neg", ["a"], ["b"])], "body", [a], [b]),
        )
    if op in {"SequenceAt", "SequenceLength"}:
        g.node(op, items, position if op == "SequenceAt" else None)
    else:
        g.node("ConcatFromSequence", items, axis=0, new_axis=g.between(0, 1))


def optional(g: Graph, op: str) -> None:
    """One that holds a tensor."""
    g.node("OptionalGetElement" if op == "Optional" else op, inner(g, "Optional", g.take()))


def selection(g: Graph, op: str) -> None:
    """The values are exact in fp16, so that ties fall the same way."""
    x = g.take((1, 2, 3), exact=True)
    if op == "NonZero":
        g.node(op, x)
    elif op == "Unique":
        g.node(op, x, axis=g.maybe(g.axis(x.rank)), sorted=g.maybe(0, 1), outputs=4, moves=True)
    else:
        axis = g.axis(x.rank)
        g.node(
            op,
            x,
            g.either(g.numbers([x.shape[axis]], np.bool_, -1, 2)),
            axis=g.maybe(axis),
            moves=True,
        )


def ngrams(g: Graph, op: str) -> None:
    """Two words and two pairs."""
    g.node(
        op,
        g.take((1, 2), dtype=np.int64, span=(0, 3)),
        mode=g.pick(["TF", "IDF", "TFIDF"]),
        min_gram_length=g.between(1, 2),
        max_gram_length=2,
        max_skip_count=g.between(0, 2),
        ngram_counts=[0, 2],
        ngram_indexes=[0, 1, 2, 3],
        pool_int64s=[1, 2, 1, 2, 2, 2],
        weights=g.maybe([0.5, 1.0, 2.0, 3.0]),
    )


GROUPS: dict[Maker, str] = {
    cell: "RNN GRU LSTM",
    reverse: "ReverseSequence",
    loop: "Loop Scan",
    sequence: "SequenceAt SequenceConstruct SequenceEmpty SequenceErase SequenceInsert "
    "SequenceLength SequenceMap SplitToSequence ConcatFromSequence",
    optional: "Optional OptionalGetElement OptionalHasElement",
    selection: "NonZero Unique Compress",
    ngrams: "TfIdfVectorizer",
}
