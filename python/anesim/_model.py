"""A model from any of the sources that the package takes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from . import _core, _coreml, _torch
from ._matrix import Coordinates, is_matrix
from ._optional import is_instance
from ._tensors import Array

ModelSource: TypeAlias = Any
"""A path, a bundled name, ONNX bytes or proto, a torch module, a sparse matrix or a `Model`."""


@dataclass(frozen=True)
class PackedModel:
    """A model as plain data, for a process that shares no file system with this one."""

    name: str
    hash: str
    files: dict[str, bytes]
    """By their paths from the model's folder, its own first. A bundled model has none."""
    matrix: Coordinates | None = None

    def unpack(self, folder: Path) -> _core.Model:
        """Write the files into `folder`, and load the model from there."""
        if self.matrix is not None:
            return self.matrix.load(self.name)
        if not self.files:
            return _core.Model.load(self.name)
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return _core.Model.load(str(folder / next(iter(self.files))))


class Model:
    """A model that is read or exported once, for use in many calls."""

    def __init__(
        self, source: ModelSource, example_inputs: Array = None, *, name: str | None = None
    ) -> None:
        """`example_inputs` are a torch module's arguments. `name` is for a model in memory."""
        self._path: Path | None = None
        self._onnx: bytes | None = None
        self._matrix: Coordinates | None = None
        if is_instance(source, "torch.nn", "Module"):
            name = name or type(source).__name__
            source = _torch.export(source, example_inputs)
        elif example_inputs is not None:
            raise TypeError("example_inputs are for a torch.nn.Module; use inputs, shapes or dims")
        if is_instance(source, "onnx", "ModelProto"):
            name = name or source.graph.name
            source = source.SerializeToString()
        if is_instance(source, "coremltools.models", "MLModel"):
            source = _coreml.zipped(source)
        if isinstance(source, bytes):
            self._onnx = source
            self.core = _core.Model.from_bytes(name or "model", source)
        elif is_matrix(source):
            self._matrix = Coordinates.of(source)
            self.core = self._matrix.load(name or "matrix")
        elif isinstance(source, str | os.PathLike):
            self.core = _core.Model.load(os.fspath(source))
            files = (Path(source, name).absolute() for name in ("", "Manifest.json", "config.json"))
            self._path = next((file for file in files if file.is_file()), None)
        else:
            raise TypeError(
                "a model is a path, a bundled name, an onnx.ModelProto, a torch.nn.Module, an "
                f"MLModel or a sparse matrix, not {type(source).__name__}"
            )

    @staticmethod
    def bundled() -> list[str]:
        """The names of the bundled models."""
        return _core.bundled_names("models")

    @property
    def name(self) -> str:
        """What results call it."""
        return self.core.name

    def pack(self) -> PackedModel:
        """The model with its external data."""
        files = {}
        if self._onnx is not None:
            files["model.onnx"] = self._onnx
        elif self._path is not None:
            folder = Path(self.name) if Path(self.name).is_dir() else Path(self.name).parent
            names = [self._path.name, *(os.path.relpath(f, folder) for f in self.core.data_files)]
            if any(name.startswith(f"..{os.sep}") for name in names):
                raise _core.Error(f"{self.name}: move its external data into its folder to send it")
            files = {name: (self._path.parent / name).read_bytes() for name in names}
        return PackedModel(self.name, self.core.hash, files, self._matrix)

    def __repr__(self) -> str:
        return f"<anesim.Model {self.name}>"


def as_model(source: ModelSource, example_inputs: Array, inputs: Array) -> Model:
    """A torch module without example inputs is traced with the real ones."""
    if isinstance(source, Model):
        return source
    if example_inputs is None and is_instance(source, "torch.nn", "Module"):
        example_inputs = inputs
    return Model(source, example_inputs)
