"""ONNX Runtime's fused operators give its values, and QONNX's those of their definitions."""

import numpy as np
import onnx
import pytest

SHAPES = {
    "w": (16, 48),
    "b": (48,),
    "g": (16,),
    "old": (2, 2, 1, 3, 16),
    "both": (2, 2, 2, 3, 8),
    "cos": (12, 8),
    "sin": (12, 8),
    "table": (9, 16),
    "kernel": (3, 4, 3),
}
HEADER = """(float[2,4,16] x) => (float[] y) <int32[2] n = {4, 2}, int32[2] used = {3, 3},
    int32[2,4] mask = {1, 1, 1, 0, 1, 1, 0, 0}, int32 four = {4}, int64[1] first = {3},
    int64[1] end = {4}, int64[1] axis = {1}, int64 zero = {0}, int64 one = {1}>"""
M = "com.microsoft."
GROUPED = f"q = Concat<axis=2>(t, t) y, k, v = {M}GroupQueryAttention<num_heads=2, kv_num_heads=1"


@pytest.mark.parametrize(
    "body",
    [
        f"y = {M}Attention<num_heads=2>(x, w, b, n)",
        f"y = {M}Attention<num_heads=2, unidirectional=1>(x, w, b, mask)",
        f'y, p = {M}Attention<num_heads=2, unidirectional=1>(x, w, b, "", both)',
        f"y = {M}MultiHeadAttention<num_heads=2>(x, x, x, b, mask)",
        f't = Relu(x) {GROUPED}, local_window_size=2>(q, x, t, "", "", used, four)',
        "a = Gather(old, zero) c = Gather(old, one) t = Slice(x, first, end, axis)"
        f" {GROUPED}, do_rotary=1>(q, t, t, a, c, used, four, cos, sin)",
        f"y = {M}RotaryEmbedding<interleaved=1>(x, first, cos, sin)",
        f"y = {M}SkipLayerNormalization(x, x, g, g, g)",
        f"y = {M}SkipSimplifiedLayerNormalization(x, x, g)",
        "y = SimplifiedLayerNormalization<axis=-1, epsilon=0.001>(x, g)",
        f"e, m = {M}EmbedLayerNormalization(mask, mask, table, table, table, g, g) y = Add(e, x)",
        f"a = {M}FastGelu(x, g) c = {M}BiasGelu(a, g) y = {M}QuickGelu(c)",
        f"y = {M}FusedMatMul<alpha=0.5, transA=1>(x, x)",
        f'y = {M}FusedConv<activation="LeakyRelu", activation_params=[0.2]>(x, kernel)',
    ],
)
def test_a_fused_operator_gives_the_values_of_onnx_runtime(case, normal, body):
    weights = {name: normal(*shape, spread=0.4) for name, shape in SHAPES.items()}
    model = case(f"{HEADER} {{ {body} }}", weights=weights, x=normal(2, 4, 16))
    answer, expected = model.run(), model.reference()
    assert answer.status == 0, answer.errors
    np.testing.assert_allclose(answer.y, expected, atol=0.01 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("Quant<signed=1, narrow=1>(x, s, z, three)", [-1.5, -0.5, 0, 1, 1.5]),
        ('Quant<signed=0, narrow=0, rounding_mode="CEIL">(x, s, z, three)', [0, 0, 0.5, 1, 3.5]),
        ("BipolarQuant(x, s)", [-0.5, -0.5, 0.5, 0.5, 0.5]),
        ("Trunc(x, s, z, four, three)", [-2, -0.5, 0, 0.5, 2]),
    ],
)
def test_qonnx(case, call, expected):
    text = f"(float[5] x) => (float[] y) {{ y = qonnx.custom_op.general.{call} }}"
    weights = {"s": 0.5, "z": 0, "three": 3, "four": 4}
    model = case(text, weights=weights, x=[-4, -0.6, 0.2, 0.9, 4])
    model.model.opset_import.append(onnx.helper.make_opsetid("qonnx.custom_op.general", 1))
    onnx.save(model.model, model.folder / "m.onnx")
    assert model.run().y.tolist() == expected
