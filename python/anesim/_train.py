"""Train a model."""

from typing import Unpack

from ._keywords import Options
from ._model import ModelSource, as_model
from ._options import for_model
from ._results import Training, warned
from ._tensors import Array, to_tensor


def train(
    model: ModelSource,
    inputs: Array = None,
    labels: Array = None,
    *,
    example_inputs: Array = None,
    **options: Unpack[Options],
) -> Training:
    """Time a step of training with this `loss`. With `inputs` and `labels`, train for `steps`.

    They may hold several batches along their first axes.
    """
    core = as_model(model, example_inputs, inputs).core
    converted = for_model(core, inputs, options, "train")
    if labels is not None:
        converted.set_labels(to_tensor(labels, "labels"))
    return warned(Training(*core.train(converted)))
