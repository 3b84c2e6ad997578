"""Compile, run and verify."""

import os
from typing import Self, Unpack

from . import _core
from ._keywords import Options
from ._model import ModelSource, as_model
from ._options import for_model, for_program
from ._results import Result, Verification, warned
from ._target import StrPath, Target
from ._tensors import Array


class Program:
    """Task descriptors, with the target that they were compiled for."""

    def __init__(self, core: _core.Program) -> None:
        self.core = core

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read and check an `.anep` file."""
        return cls(_core.Program.load(path))

    @property
    def target(self) -> Target:
        """The target that it was compiled for."""
        return Target.from_keys(dict(self.core.target))

    def save(self, path: StrPath) -> None:
        """Write an `.anep` file."""
        self.core.save(path)

    def disassemble(self) -> str:
        """The text that `anesim disasm` prints."""
        return self.core.disassemble()

    def explain(self) -> str:
        """The compiler's remarks."""
        return self.core.explain()

    def __repr__(self) -> str:
        return f"<anesim.Program {self.core.model}: {self.core.tasks} tasks for {self.target.name}>"


def compile(  # noqa: A001
    model: ModelSource,
    inputs: Array = None,
    *,
    example_inputs: Array = None,
    **options: Unpack[Options],
) -> Program:
    """Compile a model. The program has the weights if the model has them all, or with `random`."""
    core = as_model(model, example_inputs, inputs).core
    return Program(core.compile(for_model(core, inputs, options, "compile")))


def run(
    model: ModelSource | Program,
    inputs: Array = None,
    *,
    example_inputs: Array = None,
    **options: Unpack[Options],
) -> Result:
    """Simulate a model or a program. With `inputs` or `random`, compute its outputs too.

    `inputs` is an array, a tuple of them in the model's order, or a dict by name.
    """
    if isinstance(model, str | os.PathLike) and _core.is_program_file(model):
        model = Program.load(model)
    if isinstance(model, Program):
        return warned(Result(*model.core.run(for_program(model.core, inputs, options))))
    core = as_model(model, example_inputs, inputs).core
    return warned(Result(*core.run(for_model(core, inputs, options, "run"))))


def verify(  # noqa: PLR0913
    model: ModelSource,
    inputs: Array = None,
    *,
    example_inputs: Array = None,
    backend: str = "cpu",
    max_relative_l2: float | None = None,
    min_cosine: float | None = None,
    max_error: float | None = None,
    input_dir: str | os.PathLike[str] = "",
    **options: Unpack[Options],
) -> Verification:
    """Compare the outputs and each layer with fp32. Missing values are seeded."""
    core = as_model(model, example_inputs, inputs).core
    # The weights callback then sees the seeded weights that are verified.
    options["random"] = options.get("random") or 0
    converted = for_model(core, inputs, options, "verify")
    limits = max_relative_l2, min_cosine, max_error
    return Verification(*core.verify(converted, backend, *limits, os.fspath(input_dir)))
