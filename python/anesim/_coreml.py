"""A model of coremltools as the zip of a package."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any


def zipped(model: Any) -> bytes:  # noqa: ANN401
    """It needs neither macOS nor a saved file."""
    manifest = {"rootModelIdentifier": "model", "itemInfoEntries": {"model": {"path": "m.mlmodel"}}}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("Manifest.json", json.dumps(manifest))
        archive.writestr("Data/m.mlmodel", model.get_spec().SerializeToString(deterministic=True))
        for path in Path(model.weights_dir).iterdir() if model.weights_dir else ():
            archive.write(path, f"Data/weights/{path.name}")
    return buffer.getvalue()
