"""Optuna's multi-objective search over a sweep's axes.

The study is never saved. With the same seed it asks for the same points again, and the store
answers those that it has, so a search resumes by replaying itself.
"""

import math
from collections.abc import Callable, Sequence

import optuna

from . import _core

Point = tuple[int, Sequence[str]]

# Fixed, so that the points do not depend on how many workers there are.
_BATCH = 16


def _suggest(trial: optuna.Trial, axis: _core.Axis) -> str:
    values = axis.values
    # Neighbours in a list of numbers or sizes give similar results, which the sampler can use.
    if all(value[:1].isdigit() for value in values):
        return values[trial.suggest_int(axis.key, 0, len(values) - 1)]
    return trial.suggest_categorical(axis.key, values)


def _study(spec: _core.Spec) -> optuna.Study:
    return optuna.create_study(
        directions=["maximize" if goal.maximise else "minimize" for goal in spec.objectives],
        sampler=optuna.samplers.TPESampler(seed=spec.seed % 2**32, n_startup_trials=_BATCH),
    )


def _tell(study: optuna.Study, trial: optuna.Trial, row: _core.SweepRow, spec: _core.Spec) -> None:
    trial.set_constraint("error", 1 if row.error else 0)
    scalars = row.scalars
    study.tell(
        trial,
        [
            scalars.get(goal.key, -math.inf if goal.maximise else math.inf)
            for goal in spec.objectives
        ],
    )


def search(
    spec: _core.Spec, store: _core.Sweep, trials: int, compute: Callable[[Sequence[Point]], None]
) -> list[Point]:
    """The distinct points among `trials` suggestions for each model, in the grid's order."""
    if spec.samples is not None:
        raise _core.Error("samples and trials both choose the points; leave one out")
    axes = spec.axes
    seen: set[tuple[int, tuple[str, ...]]] = set()
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        studies = [_study(spec) for _ in spec.models]
        for start in range(0, trials, _BATCH):
            asked = []
            for model, study in enumerate(studies):
                for _ in range(min(_BATCH, trials - start)):
                    trial = study.ask()
                    asked.append((trial, (model, tuple(_suggest(trial, axis) for axis in axes))))
            fresh = sorted({point for _, point in asked} - seen)
            compute(fresh)
            seen.update(fresh)
            for trial, point in asked:
                _tell(studies[point[0]], trial, store.table([point]).rows[0], spec)
    finally:
        optuna.logging.set_verbosity(verbosity)
    places = [{value: place for place, value in enumerate(axis.values)} for axis in axes]
    return sorted(seen, key=lambda p: (p[0], [at[v] for at, v in zip(places, p[1], strict=True)]))
