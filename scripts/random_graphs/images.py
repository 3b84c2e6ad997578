"""Operators that sample images and transform signals, and the losses."""

import numpy as np

from scripts.random_graphs.arithmetic import Maker
from scripts.random_graphs.graph import Graph


def grid(g: Graph, op: str) -> None:
    """Some coordinates lie outside the image."""
    x, corners = g.take((4,)), g.maybe(0, 1)
    if op == "AffineGrid":
        g.node(op, g.weight(x.shape[0], 2, 3), g.constant(x.shape), align_corners=corners)
        return
    # Halfway between pixels, rounding decides which one is the nearest.
    points = g.either(g.random.uniform(-1.3, 1.3, (x.shape[0], 3, 4, 2)).astype("f2").astype("f4"))
    g.node(
        op,
        x,
        points,
        align_corners=corners,
        mode=g.maybe("nearest"),
        padding_mode=g.maybe("border", "reflection"),
    )


def regions(g: Graph, op: str) -> None:
    """Two regions of the last image."""
    x = g.take((4,))
    corners = np.sort(g.numbers([2, 2, 2], np.float32, 0, 8), 1).reshape(2, 4)
    owners = np.full((2, 1), x.shape[0] - 1)
    if op == "MaxRoiPool":
        g.node(op, x, g.constant(np.hstack([owners, corners]), np.float32), pooled_shape=[2, 2])
    else:
        g.node(
            op,
            x,
            g.either(corners),
            g.constant(owners.ravel()),
            output_height=2,
            output_width=3,
            sampling_ratio=g.maybe(1, 2),
            spatial_scale=g.maybe(0.5),
            coordinate_transformation_mode=g.maybe("half_pixel", "output_half_pixel"),
        )


def suppress(g: Graph, op: str) -> None:
    """No two scores are equal."""
    count = g.between(1, 12)
    scores = (g.random.permutation(2 * count).reshape(1, 2, count) / 32).astype(np.float32)
    g.node(
        op,
        g.weight(1, count, 4, low=0, high=4),
        g.either(scores),
        g.constant(g.between(1, 9)),
        g.constant(0.317, np.float32),
        g.maybe(g.constant(0.1, np.float32)),
        center_point_box=g.maybe(1),
    )


def windows(g: Graph, op: str) -> None:
    """Each has a 2x2 window."""
    x = g.take((4,), exact=op == "MaxUnpool", span=(-3, 3))
    batch, channels, height, width = x.shape
    if op == "MaxUnpool":
        pooled = g.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2], outputs=2, moves=True)
        g.node(op, *pooled, g.constant(x.shape), kernel_shape=[2, 2], strides=[2, 2], moves=True)
    elif op == "Col2Im":
        columns = g.weight(batch, 4 * channels, (height + 1) * (width + 1))
        g.node(op, columns, g.constant([height, width]), g.constant([2, 2]), pads=[1] * 4)
    else:
        offsets, mask = (g.weight(batch, n, height + 1, width + 1) for n in (8, 4))
        g.node(
            op,
            x,
            g.weight(3, channels, 2, 2),
            offsets,
            g.maybe(g.weight(3)),
            g.maybe(mask),
            pads=[1] * 4,
        )


def crop(g: Graph, op: str) -> None:
    """It crops some axes and pads others."""
    x = g.take()
    axes = g.axes(x.rank)
    g.node(op, x, g.constant(g.each(len(axes), 1, 6)), axes=axes, moves=True)


def signal(g: Graph, op: str) -> None:
    """A real signal, or for a transform a complex one too."""
    size = g.between(4, 12)
    if op == "DFT":
        g.node(
            op,
            g.weight(2, size, g.between(1, 2)),
            g.maybe(g.constant(g.between(3, 14))),
            inverse=g.maybe(1),
        )
    elif op == "STFT":
        g.node(
            op, g.weight(1, 30, 1), g.constant(g.between(1, 5)), g.weight(size), onesided=g.maybe(0)
        )
    elif op == "MelWeightMatrix":
        edges = (g.constant(hertz, np.float32) for hertz in (100, 3000))
        g.node(op, g.constant(size), g.constant(64), g.constant(8000), *edges)
    else:
        g.node(op, g.constant(size), periodic=g.maybe(0))


def loss(g: Graph, op: str) -> None:
    """The first label is never the ignored one."""
    x = g.take((2, 3, 4), span=(-3, 3))
    labels = g.numbers([x.shape[0], *x.shape[2:]], np.int64, 0, x.shape[1] - 1)
    labels.flat[0] = 0
    g.node(
        op,
        x,
        g.either(labels),
        g.maybe(g.weight(x.shape[1], low=0.5)),
        ignore_index=g.maybe(1),
        reduction=g.maybe("none", "mean"),
    )


def determinant(g: Graph, op: str) -> None:
    """Of a stack of small matrices."""
    size = g.between(1, 4)
    g.node(op, g.weight(*g.each(g.between(0, 2), 1, 3), size, size))


GROUPS: dict[Maker, str] = {
    grid: "GridSample com.microsoft.GridSample AffineGrid",
    regions: "RoiAlign MaxRoiPool",
    suppress: "NonMaxSuppression",
    windows: "MaxUnpool Col2Im DeformConv",
    crop: "CenterCropPad",
    signal: "DFT STFT MelWeightMatrix HannWindow HammingWindow BlackmanWindow",
    loss: "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
    determinant: "Det",
}
