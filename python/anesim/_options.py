"""The command line's options as keywords."""

import difflib
import json
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core
from ._keywords import Options
from ._target import StrPath, Target, settings
from ._tensors import Array, to_tensor
from ._weights import apply_callback

_ROWS = _core.option_rows()


def _count(value: int, least: int = 0) -> int:
    if operator.index(value) < least:
        raise _core.Error(f"{value} is less than {least}")
    return operator.index(value)


def _texts(value: StrPath | Iterable[StrPath]) -> list[str]:
    return [os.fspath(one) for one in ([value] if isinstance(value, str | os.PathLike) else value)]


# For each type of the option table, this turns a user's value into what C++ takes.
_CONVERSIONS: dict[str, Callable[[Any, _core.OptionRow], object]] = {
    "boolean": lambda value, _: bool(value),
    "count": lambda value, row: _count(value, row.least),
    "seed": lambda value, _: _count(value),
    "real": lambda value, _: float(value),
    "text": lambda value, row: str(value) if row.takes_number else os.fspath(value),
    "list": lambda value, _: _texts(value),
    "named_sizes": lambda sizes, _: {name: _count(size) for name, size in dict(sizes).items()},
    "named_shapes": lambda shapes, _: {n: list(map(_count, s)) for n, s in dict(shapes).items()},
    "named_texts": lambda texts, _: dict(texts),
    "named_tensors": lambda arrays, _: {n: to_tensor(a, f"'{n}'") for n, a in dict(arrays).items()},
    "target_keys": lambda keys, _: settings(dict(keys)),
}


def _set(options: _core.Options, key: str, value: Any) -> None:  # noqa: ANN401
    if key == "target" and isinstance(value, Target):
        options.set_target(list(value.items()))
    elif key == "weights" and isinstance(value, Mapping):
        options.weights = "weights"
        options.weights_text = json.dumps(dict(value), ensure_ascii=False, default=str)
    elif key != "weights" or not callable(value):
        setattr(options, key, _CONVERSIONS[_ROWS[key].type](value, _ROWS[key]))


def _convert(given: Mapping[str, object]) -> _core.Options:
    options = _core.Options()
    for key, value in given.items():
        if key not in _ROWS:
            nearest = difflib.get_close_matches(key, _ROWS, 1, 0)[0]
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


def _given_keys(given: Options) -> list[str]:
    return sorted(key for key, value in given.items() if value is not None)


def for_model(model: _core.Model, inputs: Array, given: Options, command: str) -> _core.Options:
    """The C++ options. Calls the weights callback, if there is one."""
    options = _convert(given)
    for key in _given_keys(given):
        # One set of options may serve to compile and to verify.
        if not {command, "verify" if command == "compile" else command} & {*_ROWS[key].commands}:
            raise TypeError(f"{key} is an option of {' and '.join(_ROWS[key].commands)} only")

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
    if extra := [key for key in _given_keys(given) if not _ROWS[key].for_programs]:
        raise _core.Error(
            f"a program is compiled already, so {extra[0]} does not apply; run the model, or "
            "change timing keys with set"
        )
    if inputs is not None:
        options.inputs = _tensors(inputs, lambda: program.input_names)
    return options
