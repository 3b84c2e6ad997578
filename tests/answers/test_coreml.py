"""Core ML models give PyTorch's values. scripts/fixtures/coreml_models.py made the files."""

import json
import shutil
import subprocess
import zipfile

import numpy as np
import pytest

from scripts.anesim_cli import PROGRAM, ROOT

DATA = ROOT / "tests" / "data" / "coreml"
WEIGHTS = "Data/com.apple.CoreML/weights/weight.bin"


class Fixture:
    """A model with its inputs as files, and the outputs that it must give."""

    def __init__(self, folder, name):
        """The commands run in `folder`."""
        self.folder, self.name = folder, name
        (self.model,) = (p for p in DATA.glob(f"{name}.*") if p.suffix != ".npz")
        arrays = dict(np.load(DATA / f"{name}.npz"))
        self.expected = [arrays.pop(key) for key in list(arrays) if key.startswith("output_")]
        self.inputs = [f"--input={key}={key}.npy" for key in arrays]
        for key, array in arrays.items():
            np.save(folder / f"{key}.npy", array)

    def unpack(self):
        """Uses the package as a folder from now on."""
        shutil.unpack_archive(self.model, self.folder)
        self.model = self.folder / f"{self.name}.mlpackage"
        return self

    def call(self, *options, command="run"):
        """The finished process."""
        line = [PROGRAM, command, self.model, *options]
        return subprocess.run(line, cwd=self.folder, capture_output=True, text=True, check=False)

    def result(self, *options, command="run"):
        """The JSON of a command that must succeed."""
        done = self.call(*options, "--json=-", command=command)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *options):
        """The message of a run that must be refused."""
        done = self.call(*options)
        assert done.returncode == 2, done.stdout
        return done.stderr

    def outputs(self, *options):
        """In the order of the model."""
        self.result(*self.inputs, "--output-dir=out", *options)
        count = len(list((self.folder / "out").iterdir()))
        return [np.load(self.folder / "out" / f"output_{i}.npy") for i in range(count)]

    def errors(self, *options):
        """The relative L2 error of each output."""
        return [error(*pair) for pair in zip(self.outputs(*options), self.expected, strict=True)]


def error(ours, theirs):
    assert ours.shape == theirs.shape
    return np.linalg.norm(np.float64(ours) - theirs) / np.linalg.norm(theirs)


@pytest.fixture
def model(tmp_path):
    return lambda name: Fixture(tmp_path, name)


@pytest.mark.parametrize(
    "name",
    [
        *(f"cnn_ios{n}" for n in range(14, 19)),
        *(f"operators_ios{n}" for n in (14, 15, 17, 18)),
        *(f"{model}_{way}" for model in ("vit", "distilbert") for way in ("trace", "export")),
        *("cnn_fp32", "enumerated", "ranged", "pipeline", "functions", "llama_step"),
    ],
)
def test_a_model_gives_the_values_of_pytorch(model, name):
    assert max(model(name).errors()) < 0.02


FORMATS = {
    "palette4_ios16": "lut4",
    "palette6_ios16": "lut6",
    "int8_ios16": "uint8",
    "sparse_ios16": "mask",
    **{f"palette{bits}": f"lut{bits}" for bits in (1, 2, 3, 4, 6, 8)},
    "grouped": "lut4-group4",
    # It has a table for each input channel and position, which no format has.
    "scaled_palette": "fp16",
    "vector": "lut4-vector2",
    "int8": "int8",
    "uint8": "uint8",
    "int4": "int4",
    "int8_blocks": "int8-block(16)",
    "int4_blocks": "int4-block(16)",
    "uint4_blocks": "uint4-block(16)",
    "sparse": "mask",
    "sparse_int8": "mask+int8",
    "sparse_palette": "mask+lut4",
    "int8_palette": "lut4",
}


@pytest.mark.parametrize("target", ["m1", "m5-pro", "research"])
@pytest.mark.parametrize("name", FORMATS)
def test_compressed_weights_give_the_values_of_decompressed_ones(model, name, target):
    assert max(model(name).errors(f"--target={target}")) < 0.002


@pytest.mark.parametrize(("name", "expected"), FORMATS.items())
def test_compression_is_kept(model, name, expected):
    layers = model(name).result("--target=research")["layers"]
    assert [layer["weight_format"] for layer in layers if layer["unit"] == "mac"][-1] == expected


def test_a_format_that_the_target_cannot_decode_is_expanded_with_a_remark(model):
    result = model("int4_blocks").result("--target=m1")
    assert any("int4-block(16)" in remark["message"] for remark in result["remarks"])
    assert result["weight_bytes"] >= 2 * (16 * 32 * 9 + 32 * 4 + 64 * 32)


def test_a_palette_streams_under_half_the_bytes(model):
    plain, palette = (model(n).result("--target=m5-pro") for n in ("wide_fp16", "wide_palette4"))
    assert palette["dram_read_bytes"] < plain["dram_read_bytes"] / 2


def test_int8_activations_multiply_as_integers(model):
    quantised = model("int8_activations")
    assert max(quantised.errors("--target=m4")) < 0.04
    layers = quantised.result("--target=m4")["layers"]
    assert "int8" in {layer.get("arithmetic") for layer in layers}


@pytest.mark.parametrize("name", ["classifier_ios14", "classifier_ios16"])
def test_a_classifier_takes_pixels_and_gives_a_class_and_probabilities(model, name):
    classifier = model(name)
    label, probabilities = sorted(classifier.outputs(), key=np.size)
    assert error(probabilities.ravel(), classifier.expected[0].ravel()) < 0.02
    assert label.item() == classifier.expected[0].argmax()


@pytest.mark.parametrize("name", ["enumerated", "ranged"])
def test_a_flexible_shape_has_its_default(model, name):
    assert model(name).result()["macs"] == model("cnn_ios17").result()["macs"]


def test_a_function_is_chosen_by_name(model):
    both = model("functions")
    assert both.outputs("--function=body")[0].shape == (1, 16, 6, 6)
    assert "body, whole" in both.refusal("--function=tail")


def test_a_state_is_updated_in_place(model):
    step = model("llama_step")
    one_cache = 2 * step.expected[1].size
    assert step.result("--shape=mask=1x1x1x5")["dram_write_bytes"] < one_cache


def test_a_folder_gives_the_bits_of_its_zip(model):
    zipped = model("palette4").outputs()
    assert np.array_equal(model("palette4").unpack().outputs(), zipped)


@pytest.mark.parametrize("name", ["vit_trace", "grouped", "sparse_int8"])
def test_a_package_without_weights_is_timed(model, name):
    package = model(name).unpack()
    whole = package.result("--target=m5-pro")
    (package.model / WEIGHTS).unlink()
    bare = package.result("--target=m5-pro")
    assert bare["latency_us"] == pytest.approx(whole["latency_us"], rel=0.01)
    assert "--random" in package.refusal(*package.inputs, "--output-dir=out")
    assert np.isfinite(package.outputs("--random=1")[0]).all()


@pytest.mark.parametrize("path", ["../../outside.mlmodel", "/outside.mlmodel"])
def test_a_manifest_cannot_lead_out_of_its_package(model, path):
    package = model("cnn_ios17").unpack()
    shutil.copy(DATA / "cnn_ios14.mlmodel", package.folder / "outside.mlmodel")
    file = package.model / "Manifest.json"
    manifest = json.loads(file.read_text())
    manifest["itemInfoEntries"][manifest["rootModelIdentifier"]]["path"] = path
    file.write_text(json.dumps(manifest))
    assert "leaves the package" in package.refusal()


@pytest.mark.parametrize("kept", [10, 100, 500])
def test_a_cut_weights_file_is_refused(model, kept):
    package = model("cnn_ios17").unpack()
    file = package.model / WEIGHTS
    file.write_bytes(file.read_bytes()[:kept])
    assert "weight.bin" in package.refusal(*package.inputs, "--output-dir=out")


def test_a_zip_as_the_finder_makes_it_is_read(model, tmp_path):
    package = model("cnn_ios17")
    package.model = shutil.copy(package.model, tmp_path / "Archive.zip")
    with zipfile.ZipFile(package.model, "a") as archive:
        archive.writestr("__MACOSX/cnn_ios17.mlpackage/._Manifest.json", b"\0\5\26\7")
    assert max(package.errors()) < 0.02


def rezipped(package, path, method):
    with zipfile.ZipFile(package.model) as old, zipfile.ZipFile(path, "w", method) as new:
        for name in old.namelist():
            with new.open(f"modèle/{name}", "w", force_zip64=True) as file:
                file.write(old.read(name))
    package.model = path
    return package


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip64_with_an_accent_in_its_folder_gives_the_same_bits(model, tmp_path, method):
    package = rezipped(model("cnn_ios17"), tmp_path / "large.zip", method)
    assert np.array_equal(package.outputs(), model("cnn_ios17").outputs())


def test_a_zip_with_a_changed_byte_or_a_rare_compression_is_refused(model, tmp_path):
    package = rezipped(model("cnn_ios17"), tmp_path / "changed.zip", zipfile.ZIP_STORED)
    package.model.write_bytes(package.model.read_bytes().replace(b'"author"', b'"aUthor"'))
    assert "Manifest.json' is damaged" in package.refusal()
    package = rezipped(model("cnn_ios17"), tmp_path / "rare.zip", zipfile.ZIP_LZMA)
    assert "not compressed with deflate" in package.refusal()


def test_a_compiled_model_is_named(model, tmp_path):
    compiled = model("cnn_ios17")
    compiled.model = tmp_path / "net.mlmodelc"
    compiled.model.mkdir()
    (compiled.model / "coremldata.bin").touch()
    assert "compiled" in compiled.refusal()
    assert ".mlpackage" in compiled.refusal()


@pytest.mark.parametrize(("name", "word"), [("cnn_fp32", "fp32"), ("ranged", "range")])
def test_check_says_what_core_ml_keeps_off_the_engine(model, name, word):
    assert word in model(name).call("--target=m4", command="check").stdout.partition("Warning")[2]
    assert "Warning" not in model("cnn_ios17").call("--target=m4", command="check").stdout


def test_a_call_over_the_limit_exits_with_1(model):
    cnn = model("cnn_ios17")
    call = cnn.result()["call_us"]
    assert cnn.call(f"--max-latency={call + 1:.0f}us").returncode == 0
    assert cnn.call(f"--max-latency={call - 1:.0f}us").returncode == 1


@pytest.mark.parametrize("command", ["verify", "formats"])
def test_other_commands_take_a_package(model, command):
    assert model("sparse_palette").call(command=command).returncode == 0


def test_a_compiled_package_keeps_its_bits(model):
    package = model("vector")
    direct = package.outputs("--target=research")
    assert package.call("--target=research", "-o", "p.anep", command="compile").returncode == 0
    package.model = "p.anep"
    assert np.array_equal(package.outputs(), direct)
