"""Generate tokens with a language model."""

import operator
import os
from pathlib import Path
from typing import Unpack

from . import _core
from ._hub import located
from ._keywords import Options
from ._model import Model, ModelSource, as_model
from ._optional import require
from ._options import for_model
from ._results import Generation, warned


def generate(
    model: ModelSource, prompt: str | None = None, **options: Unpack[Options]
) -> Generation:
    """Time the first token and the rest. With a `prompt` or `tokens`, compute them greedily.

    `model` is a folder, a bundled name or a name on the Hugging Face hub. A `prompt` is text, which
    the folder's tokenizer.json encodes.
    """
    tokens = options.get("tokens")
    if prompt is not None and tokens is not None:
        raise TypeError("give either a prompt or tokens")
    if not isinstance(model, Model):
        model = located(model, weights=prompt is not None or tokens is not None)
    loaded = as_model(model, None, None)
    if (draft := options.get("draft")) is not None:
        options["draft"] = os.fspath(located(draft, weights=False))
    tokenizer = None
    if prompt is not None:
        place = Path(loaded.name)
        file = (place.parent if place.is_file() else place) / "tokenizer.json"
        if not file.is_file():
            raise _core.Error(f"{loaded.name}: a prompt as text needs its tokenizer.json")
        tokenizer = require("tokenizers").Tokenizer.from_file(str(file))
        # Version 1 needs this step, and the version that Transformers installs does not have it.
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
        tokens = tokenizer.encode(prompt).ids
    if tokens is not None and not isinstance(tokens, str):
        options["tokens"] = ",".join(str(operator.index(token)) for token in tokens)
    result = Generation(*loaded.core.generate(for_model(loaded.core, None, options, "generate")))
    if tokenizer is not None:
        result.text = tokenizer.decode(result["tokens"])
    return warned(result)
