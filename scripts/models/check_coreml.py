"""Converts trained models to Core ML and to ONNX, and compares what anesim says of the two.

It needs the packages in requirements-coreml.txt. Conversions are kept in build/coreml.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
import torch
import transformers
from ane_transformers.huggingface import distilbert as rewritten
from PIL import Image
from sklearn.datasets import load_sample_image

from scripts.anesim_cli import ROOT, run

FOLDER = ROOT / "build" / "coreml"
RESNET, DISTILBERT = "microsoft/resnet-50", "distilbert-base-uncased-finetuned-sst-2-english"
# Apple measured its rewrite of DistilBERT on this phone, with this many tokens.
TARGET, TOKENS = "iphone-13", 128


def models() -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each with its name and real inputs."""
    photo = Image.fromarray(load_sample_image("flower.jpg"))
    pixels = transformers.AutoImageProcessor.from_pretrained(RESNET)(photo, return_tensors="pt")
    load = transformers.AutoModelForImageClassification.from_pretrained
    yield "resnet50", load(RESNET, return_dict=False), dict(pixels)

    tokens = transformers.AutoTokenizer.from_pretrained(DISTILBERT)(
        "A quiet film that rewards patience.",
        padding="max_length",
        max_length=TOKENS,
        return_tensors="pt",
    )
    inputs = dict(tokens)
    load = transformers.AutoModelForSequenceClassification.from_pretrained
    plain = load(DISTILBERT, return_dict=False, attn_implementation="eager")
    yield "distilbert", plain, inputs
    for_engine = rewritten.DistilBertForSequenceClassification(plain.config)
    # The package turns its linear layers into convolutions, but misses the classifier's.
    for_engine.load_state_dict(
        {
            name: weight[..., None, None] if "classifier.weight" in name else weight
            for name, weight in plain.state_dict().items()
        }
    )
    yield "distilbert-rewritten", for_engine, inputs


def converted(name: str, model: torch.nn.Module, inputs: dict[str, Any]) -> list[Path]:
    """The package and the ONNX file."""
    package, onnx_file = FOLDER / f"{name}.mlpackage", FOLDER / f"{name}.onnx"
    example = tuple(inputs.values())
    if not package.exists():
        types = [ct.TensorType(k, v.shape, v.numpy().dtype) for k, v in inputs.items()]
        traced = torch.jit.trace(model, example)
        ct.convert(traced, inputs=types, minimum_deployment_target=ct.target.iOS16).save(package)
    if not onnx_file.exists():
        torch.onnx.export(model, example, onnx_file, input_names=list(inputs), dynamo=False)
    return [package, onnx_file]


def main() -> None:
    """Prints a row for each file."""
    FOLDER.mkdir(exist_ok=True)
    print("| File | Latency | Call | Relative L2 error | Top class |\n|---|---|---|---|---|")
    for name, model, inputs in models():
        with torch.no_grad():
            expected = model.eval()(*inputs.values())[0].numpy().ravel()
            files = converted(name, model, inputs)
        with tempfile.TemporaryDirectory() as folder:
            for key, values in inputs.items():
                np.save(f"{folder}/{key}.npy", values.numpy())
            given = [f"--input={key}={folder}/{key}.npy" for key in inputs]
            for file in files:
                result = run(file, "--target", TARGET, *given, "--output-dir", folder)
                scores = np.load(f"{folder}/output_0.npy").ravel()
                error = np.linalg.norm(scores - expected) / np.linalg.norm(expected)
                top = "same" if scores.argmax() == expected.argmax() else "differs"
                times = (f"{result[key] / 1000:.2f} ms" for key in ("latency_us", "call_us"))
                print(f"| {file.name} | {' | '.join(times)} | {error:.2%} | {top} |", flush=True)


if __name__ == "__main__":
    main()
