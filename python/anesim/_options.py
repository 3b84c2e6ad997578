"""The command line's options as keywords."""

import difflib
import json
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from . import _core
from ._target import StrPath, Target, settings
from ._tensors import Array, to_tensor
from ._weights import WeightCallback, apply_callback


class Options(TypedDict, total=False):
    """The keywords of `compile`, `run` and `verify`. None stands for the default."""

    target: Target | StrPath | None
    set: Mapping[str, object] | None
    dims: Mapping[str, int] | None
    shapes: Mapping[str, Sequence[int]] | None
    random: int | None
    values: bool | None
    threads: int | None
    stalls: int | None
    policy: str | None
    disable: str | Sequence[str] | None
    states: Mapping[str, str] | None
    schedule: StrPath | None
    save_schedule: StrPath | None
    weight_format: str | None
    prune: float | str | None
    weights: StrPath | Mapping[str, object] | WeightCallback | None
    activation_format: str | None
    traces: StrPath | Sequence[StrPath] | None
    dram_trace: StrPath | None
    report: StrPath | None
    trace_layers: str | Sequence[str] | None


_OF_A_RUN = {"traces", "dram_trace", "report", "trace_layers"}
_OF_A_PROGRAM = _OF_A_RUN | {"set", "random", "values", "threads", "stalls"}


def _count(value: int, least: int = 0) -> int:
    if operator.index(value) < least:
        raise _core.Error(f"{value} is less than {least}")
    return operator.index(value)


def _texts(value: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(one) for one in ([value] if isinstance(value, str | os.PathLike) else value)]


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "dims": lambda dims: {name: _count(size) for name, size in dict(dims).items()},
    "shapes": lambda shapes: {name: list(map(_count, s)) for name, s in dict(shapes).items()},
    "random": _count,
    "stalls": _count,
    "values": bool,
    "threads": lambda threads: _count(threads, 1),
    "states": dict,
    "prune": str,
    "disable": _texts,
    "traces": _texts,
    "trace_layers": _texts,
}


def _set(options: _core.Options, key: str, value: Any) -> None:  # noqa: ANN401
    if key == "set":
        options.set_keys(settings(dict(value)))
    elif key == "target" and isinstance(value, Target):
        options.set_target(list(value.items()))
    elif key == "weights" and isinstance(value, Mapping):
        options.weights = "weights"
        options.weights_text = json.dumps(dict(value), ensure_ascii=False, default=str)
    elif key != "weights" or not callable(value):
        setattr(options, key, _CONVERSIONS.get(key, os.fspath)(value))


def _convert(given: Mapping[str, object]) -> _core.Options:
    options = _core.Options()
    for key, value in given.items():
        if key not in Options.__annotations__:
            nearest = difflib.get_close_matches(key, Options.__annotations__, 1, 0)[0]
            raise TypeError(f"there is no option '{key}'; did you mean '{nearest}'?")
        try:
            if value is not None:
                _set(options, key, value)
        except _core.Error as error:
            raise _core.Error(f"{key}: {error}") from None
        except (TypeError, ValueError) as error:
            raise TypeError(f"the option {key} cannot be {value!r}") from error
    return options


def _tensors(inputs: Array, names: Callable[[], list[str]]) -> dict[str, _core.Tensor]:
    if not isinstance(inputs, Mapping):
        listed = inputs if isinstance(inputs, tuple | list) else [inputs]
        known = names()
        if len(listed) != len(known):
            raise _core.Error(f"{len(listed)} inputs are given, and the model takes {known}")
        inputs = dict(zip(known, listed, strict=True))
    return {name: to_tensor(array, f"input '{name}'") for name, array in inputs.items()}


def _set_keys(given: Options) -> set[str]:
    return {key for key, value in given.items() if value is not None}


def for_model(model: _core.Model, inputs: Array, given: Options, *, runs: bool) -> _core.Options:
    """The C++ options. Calls the weights callback, if there is one."""
    options = _convert(given)
    if not runs and (extra := sorted(_set_keys(given) & _OF_A_RUN)):
        raise TypeError(f"{extra[0]} is an option of run only")

    def names() -> list[str]:
        try:
            return model.input_names(options)
        except _core.Error as error:
            raise _core.Error(f"{error}; or give the inputs by name, in a dict") from None

    if inputs is not None:
        options.inputs = _tensors(inputs, names)
    if callable(callback := given.get("weights")):
        apply_callback(callback, model, options)
    return options


def for_program(program: _core.Program, inputs: Array, given: Options) -> _core.Options:
    """Refuses the options that only the compiler reads."""
    options = _convert(given)
    if extra := sorted(_set_keys(given) - _OF_A_PROGRAM):
        raise _core.Error(
            f"a program is compiled already, so {extra[0]} does not apply; run the model, or "
            "change timing keys with set"
        )
    if inputs is not None:
        options.inputs = _tensors(inputs, lambda: program.input_names)
    return options
