"""Writes models as ONNX: weight-free for bundling, or trained and with example inputs."""

import tempfile
from pathlib import Path

import numpy as np

from models.spec import Model, Network
from models.strip import strip_annotations, strip_weights

EXPORTERS = ("torchscript", "dynamo")
# TorchScript names nodes after their modules, which makes reports readable.
DEFAULT_EXPORTER = "torchscript"
MODEL_FILE = "model.onnx"


def export_weight_free(model: Model, path: Path, exporter: str) -> None:
    """Write the model's graph, description and default dimensions to `path`."""
    import onnx

    network = model.architecture()
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch) / MODEL_FILE
        _export(network, full, exporter)
        proto = onnx.load(full)
    strip_weights(proto, location=f"{path.stem}.weights")
    strip_annotations(proto)
    proto.doc_string = model.description
    for dimension, size in _default_dimensions(network).items():
        proto.metadata_props.add(key=f"anesim.dim.{dimension}", value=str(size))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(proto.SerializeToString(deterministic=True))


def export_trained(model: Model, folder: Path, exporter: str) -> str:
    """Write the exporter's own files and one `.npy` an input; return the weights' origin."""
    network = model.trained()
    folder.mkdir(parents=True, exist_ok=True)
    for name, tensor in network.inputs.items():
        np.save(folder / f"{name}.npy", tensor.contiguous().numpy())
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _export(network, Path(scratch) / MODEL_FILE, exporter)
        # The model file arrives last, so an interrupted export never looks complete.
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == MODEL_FILE):
            file.replace(folder / file.name)
    return network.weights


def _default_dimensions(network: Network) -> dict[str, int]:
    return {
        dimension: tensor.shape[axis]
        for name, tensor in network.inputs.items()
        for axis, dimension in network.symbolic_axes.get(name, {}).items()
    }


def _export(network: Network, path: Path, exporter: str) -> None:
    """Export with the default opset and options, since those are the files users bring."""
    import torch

    axes = network.symbolic_axes
    options: dict[str, object]
    if exporter == "dynamo":
        options = {"dynamo": True, "dynamic_shapes": [axes.get(name) for name in network.inputs]}
    else:
        options = {"dynamo": False, "dynamic_axes": axes}
    torch.onnx.export(
        network.module,
        tuple(network.inputs.values()),
        path,
        input_names=list(network.inputs),
        output_names=list(network.outputs),
        verbose=False,
        **options,
    )
