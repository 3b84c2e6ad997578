"""A quick run of the comparison with ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from scripts.anesim_cli import output_of
from scripts.random_graphs import compare


def test_every_operator_has_graphs():
    supported = set(output_of("operators").split())
    # ONNX Runtime lacks these in the graphs' opsets, or would draw other random numbers.
    assert supported - {op for op, _ in compare.OPERATORS} == {
        *(
            "Silu",
            "BitCast",
            "CumProd",
            "CausalConvWithState",
            "LinearAttention",
            "SwiGLU",
            "GeGLU",
        ),
        *("Expm1", "Log1p", "LogCumSumExp", "GroupedMatMul", "Pack", "Unpack"),
        "ai.onnx.preview.FlexAttention",
        *(f"qonnx.custom_op.general.{op}" for op in ("Quant", "IntQuant", "BipolarQuant", "Trunc")),
        *(f"Random{kind}{like}" for kind in ("Normal", "Uniform") for like in ("", "Like")),
    }


def test_no_graph_differs_in_silence():
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(compare.compare, range(4 * len(compare.OPERATORS))))
    assert [each for each in outcomes if each.verdict == "different"] == []
    assert sum(each.verdict == "same" for each in outcomes) > 0.97 * len(outcomes)


def test_a_wrong_element_or_shape_is_noticed():
    right = np.linspace(-1, 1, 12, dtype=np.float32)
    assert not compare.difference(
        right.astype(np.float16).astype(np.float32), right, 1, rounds=False
    )
    assert compare.difference(np.roll(right, 1), right, 1, rounds=False)
    assert compare.difference(right.reshape(3, 4), right, 1, rounds=False)
