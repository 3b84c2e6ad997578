"""Points on Dask workers. Only the client touches the store, so workers need no shared files."""

import itertools
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Self

from distributed import Client, Future, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker

from . import _core
from ._model import Model, PackedModel

Outcome = tuple[dict[str, float], str]

# Enough for an adaptive cluster to grow, and few enough that the scheduler stays quick.
_IN_FLIGHT = 4096


class _Models(WorkerPlugin):
    """The scheduler gives a plugin to every worker, also to one that starts later."""

    def __init__(self, models: list[PackedModel]) -> None:
        self.models = models
        self.build = _core.build_hash()

    def setup(self, worker: Worker) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="anesim-", dir=worker.local_directory)
        self.lock = threading.Lock()
        self.evaluators: dict[int, tuple[str, _core.Evaluator]] = {}

    def teardown(self, worker: Worker) -> None:  # noqa: ARG002
        self.folder.cleanup()

    def evaluate(self, index: int, job: str, timeout: float) -> Outcome:
        if _core.build_hash() != self.build:
            raise _core.Error(
                f"a worker has anesim build {_core.build_hash()} and the client has {self.build}; "
                "install the same one on both"
            )
        packed = self.models[index]
        # Simulations in one process take turns in any case.
        with self.lock:
            if index not in self.evaluators:
                model = packed.unpack(Path(self.folder.name, str(index)))
                if model.hash != packed.hash:
                    raise _core.Error(f"{packed.name} has changed since it was loaded")
                self.evaluators[index] = model.name, _core.Evaluator(model)
            local_name, evaluator = self.evaluators[index]
            scalars, error = evaluator(job, timeout)
        return scalars, error.replace(local_name, packed.name)


def _evaluate(plugin: str, model: int, job: str, timeout: float) -> Outcome:
    models = get_worker().plugins[plugin]
    assert isinstance(models, _Models)
    return models.evaluate(model, job, timeout)


class Cluster:
    """A client whose workers have the models for as long as this is entered."""

    def __init__(self, client: Client, models: Sequence[Model], timeout: float) -> None:
        self._client = client
        self._models = models
        self._timeout = timeout
        self._name = f"anesim-{uuid.uuid4().hex}"

    def __enter__(self) -> Self:
        self._client.register_plugin(_Models([model.pack() for model in self._models]), self._name)
        return self

    def __exit__(self, *_: object) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)

    def run(
        self, store: _core.Sweep, missing: list[_core.Work], progress: Callable[[int, int], object]
    ) -> int:
        """Compute and record each piece of work once, and return how many there were."""
        done = itertools.count(1)

        def record(work: _core.Work, outcome: Outcome) -> None:
            store.record(work, *outcome)
            progress(next(done), len(missing))

        # Dask blames a death on every task that the worker had queued, so each suspect runs again
        # alone before it is given up.
        for suspect in self._spread(iter(missing), record):
            if self._spread(iter([suspect]), record):
                record(
                    suspect, ({}, "it kept killing its worker, which may lack the memory for it")
                )
        return len(missing)

    def _spread(
        self, waiting: Iterator[_core.Work], record: Callable[[_core.Work, Outcome], None]
    ) -> list[_core.Work]:
        """Return the work that Dask gave up on."""
        running: dict[Future[Outcome], _core.Work] = {}
        finished = as_completed(loop=self._client.loop)
        attempt = uuid.uuid4().hex
        suspects = []

        def submit(count: int) -> None:
            for work in itertools.islice(waiting, count):
                arguments = (self._name, work.model, work.job, self._timeout)
                future = self._client.submit(
                    _evaluate, *arguments, key=("anesim", work.key, attempt)
                )
                running[future] = work
                finished.add(future)

        try:
            submit(_IN_FLIGHT)
            for future in finished:
                work = running.pop(future)
                try:
                    outcome = future.result()
                except KilledWorker:
                    suspects.append(work)
                else:
                    record(work, outcome)
                future.release()
                submit(1)
        finally:
            if running and self._client.status == "running":
                self._client.cancel(list(running))
        return suspects
