"""Sweeps: which points are chosen, and where they are computed."""

import contextlib
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._model import Model, ModelSource, as_model
from ._optional import require
from ._results import SweepResult
from ._target import StrPath, Target

if TYPE_CHECKING:
    from distributed import Client


def _name_models(given: ModelSource) -> tuple[list[str], dict[str, Model]]:
    """The spec's names for the models, and those that a name alone would not find."""
    if isinstance(given, Mapping):
        return list(given), {name: as_model(one, None, None) for name, one in given.items()}
    names, loaded = [], {}
    for source in given if isinstance(given, list | tuple) else [given]:
        if isinstance(source, str | os.PathLike):
            names.append(os.fspath(source))
        else:
            model = as_model(source, None, None)
            names.append(model.name)
            loaded[model.name] = model
    if twice := [name for name in loaded if names.count(name) > 1]:
        raise _core.Error(f"two models are called '{twice[0]}'; name them in a dict")
    return names, loaded


def _parse(keys: dict[str, Any], folder: Path) -> tuple[_core.Spec, dict[str, Model]]:
    def plain(value: object) -> object:
        if isinstance(value, Target):
            path = (
                folder / f"target-{hashlib.sha256(value.to_yaml().encode()).hexdigest()[:8]}.yaml"
            )
            folder.mkdir(parents=True, exist_ok=True)
            value.save(path)
            return str(path)
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Iterable):
            return sorted(value) if isinstance(value, set) else list(value)
        raise TypeError(f"a sweep's spec cannot hold {value!r}")

    loaded: dict[str, Model] = {}
    if "models" in keys:
        keys["models"], loaded = _name_models(keys["models"])
    return _core.Spec.parse(json.dumps(keys, default=plain, ensure_ascii=False)), loaded


def sweep(  # noqa: PLR0913
    spec: StrPath | Mapping[str, Any] | None = None,
    out: StrPath | None = None,
    *,
    jobs: int = 0,
    client: "Client | None" = None,
    trials: int | None = None,
    retry: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **keys: Any,  # noqa: ANN401
) -> SweepResult:
    """Run models over a space of targets and compiler options.

    `spec` is a YAML file, or its keys come in a dict or as keywords. `out` keeps the store, so that
    a second call computes only what is missing, and with `retry` what failed. Points run in `jobs`
    processes, or on the workers of a Dask `client`. With `trials`, Optuna chooses that many points
    for each model in place of the grid. `progress(done, total)` may raise to stop the sweep.
    """
    if jobs < 0 or (trials is not None and trials < 1):
        raise _core.Error("jobs cannot be negative, and trials are at least 1")
    if jobs and client is not None:
        raise TypeError("jobs are local processes; with a client, scale its cluster")
    report = progress or (lambda _done, _total: None)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        if not isinstance(spec, str | os.PathLike):
            parsed, loaded = _parse({**(spec or {}), **keys}, folder)
        elif keys:
            raise TypeError(f"{next(iter(keys))} belongs in the spec's file, as one is given")
        else:
            parsed, loaded = _core.Spec.load(spec), {}
        models = {name: loaded.get(name) or Model(parsed.locate(name)) for name in parsed.models}
        store = _core.Sweep(parsed, folder, {name: model.core for name, model in models.items()})

        cluster = None
        if client is not None:
            from ._dask import Cluster  # noqa: PLC0415

            ordered = [models[name] for name in parsed.models]
            cluster = stack.enter_context(Cluster(client, ordered, parsed.timeout))
        computed = 0

        def compute(points: Sequence[tuple[int, Sequence[str]]]) -> None:
            nonlocal computed
            if cluster is None:
                computed += store.run(points, jobs, retry, report)
            else:
                computed += cluster.run(store, store.missing(points, retry), report)

        if trials is None:
            points = store.grid()
            compute(points)
        else:
            require("optuna")
            from ._search import search  # noqa: PLC0415

            points = search(parsed, store, trials, compute)
        table = store.table(points)
        if out is not None:
            store.write(table)
        return SweepResult(table, computed, None if out is None else folder)
