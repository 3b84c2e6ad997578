"""What `run` warns of, and that sound models give no warning."""

import subprocess

import numpy as np
import pytest

from scripts.anesim_cli import PROGRAM, bundled_models, run

PRODUCT = "(float[1,2] x) => (y) {{ [wide] p = MatMul (x, w) {} }}"


@pytest.mark.parametrize(
    ("text", "x", "warning"),
    [
        (PRODUCT.format("y = Identity (p)"), 200, "layer 'wide': its sums overflow"),
        (PRODUCT.format("y = Sigmoid (p)"), 200, "layer 'wide': its sums overflow"),
        (
            "(float[1,2] x) => (y) { [big] p = Mul (x, x) y = Less (p, x) }",
            300,
            "layer 'big': its result",
        ),
        ("(float[1,2] x) => (y) { y = Tanh (x) }", 1e5, "input 'x': 2 of its values overflow"),
        (
            "(float[1,2] x) => (y) { [pole] y = Reciprocal (x) }",
            1e-9,
            "layer 'pole': it gives infinities",
        ),
        (
            "(float[1,2] x) => (y) <int64[1] a = {1}, int64[1] b = {2}> { y = Slice (x, a, b, a) }",
            5000,
            "cannot pass 4094",
        ),
    ],
)
def test_an_overflow_is_named(case, text, x, warning):
    made = case(text, weights={"w": np.full((2, 2), 100)}, x=[[x, x]])
    answer = made.run()
    assert warning in answer.json["warnings"][0]
    assert warning in answer.errors
    assert (answer.status, made.run("--strict").status) == (0, 1)
    made.run("--report=r.html")
    assert warning.split(": ")[-1] in (made.folder / "r.html").read_text()


@pytest.mark.parametrize(("value", "fate"), [(1e5, "infinite"), (1e-9, "0")])
def test_a_constant_beyond_fp16_is_named_even_without_values(case, value, fate):
    text = "(float[4,8] x) => (y) { [scale] y = Div (x, k) }"
    (warning,) = case(text, weights={"k": np.full((4, 8), value)}).run().json["warnings"]
    assert warning.startswith("layer 'scale': its constant 'k'")
    assert warning.endswith(f"becomes {fate}")


def test_masks_that_go_below_fp16_are_sound(case):
    text = "(float[2,2] x, float[2,2] m) => (y) { a = Add (x, m) b = Add (a, c) y = Softmax (b) }"
    made = case(
        text, weights={"c": [[0, -np.inf], [0, -3e38]]}, x=[[1, -90]] * 2, m=[[0, -1e9]] * 2
    )
    answer = made.run("--strict")
    assert (answer.status, answer.y.tolist()) == (0, [[1, 0], [1, 0]])


@pytest.mark.parametrize("option", ["--prune=0.5", "--weight-format=int8", "--weight-format=mask"])
def test_an_option_that_changed_nothing(option):
    (warning,) = run("resnet18", option)["warnings"]
    assert warning.startswith(f"{option.partition('=')[0]} changed nothing")


@pytest.mark.parametrize("option", ["--weights", "--schedule"])
def test_an_empty_file_changed_nothing(tmp_path, option):
    (empty := tmp_path / "empty.yaml").touch()
    assert run("resnet18", option, empty)["warnings"][0].startswith(f"{option} changed nothing")


def test_a_program_keeps_its_warnings(tmp_path):
    compiled = [
        PROGRAM,
        "compile",
        "resnet18",
        "--prune=0.5",
        "--strict",
        "-o",
        tmp_path / "p.anep",
    ]
    assert subprocess.run(compiled, capture_output=True, check=False).returncode == 1
    assert len(run(tmp_path / "p.anep")["warnings"]) == 1


@pytest.mark.parametrize("model", bundled_models())
def test_a_bundled_model_gives_none(model):
    assert run(model, "--strict", "--weight-format=lut4")["warnings"] == []


def test_verify_keeps_the_warnings_of_every_sample(case):
    made = case("(float[1,2] x, float[1,2] z) => (y) { a = Tanh (x) b = Tanh (z) y = Add (a, b) }")
    for name, sizes in {"first": (1e5, 1), "second": (1, 1e5)}.items():
        (folder := made.folder / "samples" / name).mkdir(parents=True)
        for key, size in zip("xz", sizes, strict=True):
            np.save(folder / f"{key}.npy", np.full((1, 2), size, np.float32))
    warnings = made.command("verify", "--input-dir=samples").json["warnings"]
    assert [warning.partition(":")[0] for warning in warnings] == ["input 'x'", "input 'z'"]


def test_check_shows_the_warnings_of_every_target():
    line = [PROGRAM, "check", "resnet18", "--target=m4,m1", "--weight-format=int8"]
    assert (
        "m1 cannot stream int8"
        in subprocess.run(line, capture_output=True, text=True, check=True).stderr
    )
