"""An ONNX export's KV cache and stacked experts are read where they lie, and only as needed."""

import numpy as np
import pytest

from tests.answers.test_number_formats import rounded

STATE = "--state=past=present"
ATTEND = """(float[1,2,3,64] q, float[1,2,99,64] past, float[1,2,1,64] k) => (y, present) {
  present = Concat <axis=2> (past, k)
  keys = Transpose <perm=[0,1,3,2]> (present)
  s = MatMul (q, keys)
  p = Softmax (s)
  y = MatMul (p, present)
}"""
EXPERTS = """(float[T,1,1,32] x, int64[T,2] chosen) => (y) {
  picked = Gather (w, chosen)
  y = MatMul (x, picked)
}"""


def attention(q, cache):
    scores = np.exp(q @ cache.swapaxes(2, 3))
    return scores / scores.sum(-1, keepdims=True) @ cache


@pytest.mark.parametrize("name", ["int8", "int4", "fp8"])
@pytest.mark.parametrize("how", [(), ("--disable=views",), ("--set=engine.kernel_memory=512B",)])
def test_a_cache_has_the_values_of_its_format(case, normal, tmp_path, name, how):
    x = {
        "q": normal(1, 2, 3, 64, spread=0.1),
        "past": normal(1, 2, 99, 64),
        "k": normal(1, 2, 1, 64),
    }
    made = case(ATTEND, **x)
    answer = made.run(STATE, f"--kv-format={name}", *how)
    cache = rounded(np.concatenate([x["past"], x["k"]], 2), name.replace("int8", "mxint8"))
    assert np.array_equal(np.load(tmp_path / "output_1.npy"), cache)
    np.testing.assert_allclose(answer.y, attention(x["q"], cache), atol=0.003)
    assert made.command("verify", STATE, f"--kv-format={name}", *how).status == 0


def test_a_format_that_does_not_apply_says_why(case):
    assert "--state" in case(ATTEND).run("--kv-format=int8").json["warnings"][0]
    text = ATTEND.replace("MatMul (p, present)", "Relu (present)")
    assert "reads it" in case(text).run(STATE, "--kv-format=int8").json["warnings"][0]


def test_the_models_own_int8_cache_is_not_expanded(case, normal):
    text = """(float[1,8,1,64] q, int8[1,8,4096,64] past) => (y) <float scale = {0.03}> {
      cache = DequantizeLinear (past, scale)
      keys = Transpose <perm=[0,1,3,2]> (cache)
      y = MatMul (q, keys)
    }"""
    past = np.random.default_rng(0).integers(-128, 128, (1, 8, 4096, 64), np.int8)
    made = case(text, q=normal(1, 8, 1, 64), past=past)
    answer = made.run()
    assert answer.json["dram_read_bytes"] < 1.01 * past.size
    np.testing.assert_allclose(answer.y, made.inputs["q"] @ (past * 0.03).swapaxes(2, 3), atol=0.05)
    assert made.command("verify").status == 0


@pytest.mark.parametrize("old", ["Concat", "Slice"])
def test_a_sliding_window_writes_only_its_new_row(case, normal, tmp_path, old):
    update = {
        "Concat": "all = Concat <axis=1> (past, k) present = Slice (all, one, end, one)",
        "Slice": "kept = Slice (past, one, end, one) present = Concat <axis=1> (kept, k) "
        "all = Identity (present)",
    }[old]
    text = f"""(float[2,1,64] q, float[2,512,64] past, float[2,1,64] k) => (y, present)
      <int64[1] one = {{1}}, int64[1] end = {{9999}}> {{
      {update}
      keys = Transpose <perm=[0,2,1]> (all)
      y = MatMul (q, keys)
    }}"""
    x = {"q": normal(2, 1, 64), "past": normal(2, 512, 64), "k": normal(2, 1, 64)}
    made = case(text, **x)
    window = np.concatenate([x["past"][:, 1:], x["k"]], 1)
    answer = made.run(STATE)
    assert answer.json["dram_write_bytes"] < 4096
    assert np.array_equal(np.load(tmp_path / "output_1.npy"), window)
    np.testing.assert_allclose(answer.y, made.reference(), atol=0.02)
    assert made.run(STATE, "--kv-format=int8").json["dram_write_bytes"] < 4096
    assert np.array_equal(np.load(tmp_path / "output_1.npy"), rounded(window, "mxint8"))


@pytest.mark.parametrize(("tokens", "read"), [(1, 2), (3, 5), (40, 8)])
@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--weight-format=int4-block(8)",),
        ("--weight-format=csr", "--prune=0.6"),
        ("--weight-format=mxfp4", "--set=engine.kernel_memory=64B"),
    ],
)
def test_only_the_chosen_experts_are_read(case, normal, tokens, read, options):
    chosen = np.random.default_rng(tokens).integers(-8, 8, (tokens, 2))
    x, w = normal(tokens, 1, 1, 32), normal(8, 32, 48)
    made = case(EXPERTS, weights={"w": w}, x=x, chosen=chosen)
    options = ("--target=research", *options)
    answer = made.run(*options)
    assert answer.json["host_us"] == 0
    assert made.command("verify", *options).status == 0
    if len(options) == 1:
        assert answer.json["weight_bytes"] == pytest.approx(read * 32 * 48 * 2, abs=2)
        np.testing.assert_allclose(answer.y, made.reference(), atol=0.02)
    every = case("(float[T,1,1,32] x) => (y) { y = MatMul (x, w) }", weights={"w": w}, x=x)
    expected = np.take_along_axis(every.run(*options).y, chosen[:, :, None, None] % 8, 1)
    assert np.array_equal(answer.y, expected)


@pytest.mark.parametrize("axis", [0, 2])
def test_quantised_experts_keep_their_format(case, normal, axis):
    codes = np.random.default_rng(0).integers(-99, 99, (8, 32, 48))
    made = case(
        f"""(float[1,1,1,32] x, int64[1,2] chosen) => (y)
        <int8[8,32,48] codes = {{{",".join(map(str, codes.flat))}}}> {{
            w = DequantizeLinear <axis = {axis}> (codes, scales)
            picked = Gather (w, chosen)
            y = MatMul (x, picked)
        }}""",
        weights={"scales": np.arange(1, codes.shape[axis] + 1) / 4096},
        x=normal(1, 1, 1, 32),
        chosen=np.array([[6, 1]]),
    )
    answer = made.run("--target=research")
    assert answer.json["weight_bytes"] < 0.7 * 2 * 32 * 48 * 2
    np.testing.assert_allclose(answer.y, made.reference(), atol=0.02)


def test_a_near_tie_of_a_router_passes_verification(case):
    text = """(float[1,2] x) => (y) <int64[1] k = {1}> {
        logits = Mul (x, x)
        top, chosen = TopK (logits, k)
        y = Gather (w, chosen)
    }"""
    made = case(text, weights={"w": [5, 9]}, x=[[1, 1.0001]])
    assert made.command("verify").status == 0


def test_an_expert_that_is_not_there_is_refused(case, normal):
    made = case(
        EXPERTS, weights={"w": normal(8, 32, 4)}, x=normal(1, 1, 1, 32), chosen=np.array([[0, 8]])
    )
    assert "index 8 is outside" in made.run().errors
