"""Models by their names on the Hugging Face hub."""

import re
from pathlib import Path

from . import _core
from ._optional import require
from ._target import StrPath


def located(source: StrPath, *, weights: bool) -> StrPath:
    """The folder into which a hub name such as `openai-community/gpt2` is downloaded.

    Anything else is returned as it is. Without `weights`, only the configuration is downloaded.
    """
    is_name = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source)
    if not is_name or Path(source).exists():
        return source
    files = ["config.json", *(["tokenizer.json", "model*.safetensors*"] if weights else [])]
    hub = require("huggingface_hub")
    try:
        folder: str = hub.snapshot_download(source, allow_patterns=files)
    except OSError as error:
        raise _core.Error(
            f"no model '{source}': it is no folder, and the hub says: {error}"
        ) from None
    return folder
