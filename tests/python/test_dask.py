"""Sweeps on a real Dask cluster of local processes."""

import contextlib
import os
import signal
import sqlite3

import onnx
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import anesim

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def cluster_client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    cluster_client.wait_for_workers(2, timeout=120)
    return cluster_client


@contextlib.contextmanager
def crashing(client, allowed_failures, once=None):
    """Kills the worker that starts a point with three cores. The file `once` ends that."""

    class Crash(WorkerPlugin):
        def setup(self, worker):  # noqa: ARG002
            self.real = real = anesim._core.Evaluator.__call__

            def crash(evaluator, job, timeout):
                if '"engine.cores":"3"' in job and not (once and once.exists()):
                    if once:
                        once.touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(evaluator, job, timeout)

            anesim._core.Evaluator.__call__ = crash

        def teardown(self, worker):  # noqa: ARG002
            anesim._core.Evaluator.__call__ = self.real

    client.cluster.scheduler.allowed_failures = allowed_failures
    client.register_plugin(Crash(), "crash")
    try:
        yield
    finally:
        client.unregister_worker_plugin("crash")


# With no failures allowed, Dask gives up on every task that the worker had queued.
@pytest.mark.parametrize("allowed_failures", [3, 0])
def test_a_killed_worker_loses_and_repeats_no_row(client, tmp_path, allowed_failures):
    keys = {"models": "resnet18", "space": {"engine.cores": range(1, 13)}}
    before = set(client.run(os.getpid).values())
    counts = []
    with crashing(client, allowed_failures, once=tmp_path / "killed"):
        result = anesim.sweep(keys, tmp_path, client=client, progress=lambda n, _: counts.append(n))
    client.wait_for_workers(2, timeout=120)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert counts == list(range(1, 13))
    assert not any(row["error"] for row in result.rows)
    assert result.rows == anesim.sweep(keys).rows
    with contextlib.closing(sqlite3.connect(tmp_path / "results.sqlite")) as store:
        assert store.execute("select count(*) from points").fetchone() == (12,)
    assert anesim.sweep(keys, tmp_path).computed == 0


def test_only_the_point_that_kills_workers_is_an_error(client, product, tmp_path):
    keys = {"models": product, "space": {"engine.cores": range(1, 9)}}
    with crashing(client, allowed_failures=0):
        rows = anesim.sweep(keys, tmp_path, client=client).rows
    assert [row["engine.cores"] for row in rows if row["error"]] == [3]
    assert "killing its worker" in rows[2]["error"]
    retried = anesim.sweep(keys, tmp_path, client=client, retry=True)
    assert (retried.computed, retried.rows[2]["error"]) == (1, "")


def test_external_weights_reach_workers_that_cannot_see_them(
    client, product, tmp_path, monkeypatch
):
    # The workers have another working folder, where this relative path leads nowhere.
    monkeypatch.chdir(tmp_path)
    onnx.save(product, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    keys = {
        "models": "m.onnx",
        "target": "research",
        "space": {"weight_format": ["mask", "csr"], "disable": ["views", "no-such-pass"]},
    }
    rows = anesim.sweep(keys, client=client).rows
    assert rows == anesim.sweep(keys).rows
    (tmp_path / "m.data").unlink()
    assert rows[0]["weight_bytes"] != anesim.sweep(keys).rows[0]["weight_bytes"]


def test_a_slow_point_times_out(client):
    result = anesim.sweep(
        models="llama-prefill", set={"policy": "best", "dim.seq": 2048}, timeout=0.2, client=client
    )
    assert "timeout of 0.2 s" in result.rows[0]["error"]


def test_another_build_is_refused(client, product, monkeypatch):
    monkeypatch.setattr(anesim._core, "build_hash", lambda: "other")
    with pytest.raises(anesim.Error, match="the client has other"):
        anesim.sweep(models=product, client=client)


def test_a_search_is_the_same_on_a_cluster(client, product):
    keys = {"models": product, "space": {"engine.cores": range(1, 65)}}
    assert anesim.sweep(keys, trials=20, client=client).rows == anesim.sweep(keys, trials=20).rows


def test_a_stopped_sweep_leaves_the_cluster_clean_and_resumes(client, product, tmp_path):
    def stop(done, _total):
        if done == 3:
            raise KeyboardInterrupt

    keys = {"models": product, "space": {"engine.cores": range(1, 33)}}
    with pytest.raises(KeyboardInterrupt):
        anesim.sweep(keys, tmp_path, client=client, progress=stop)
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "anesim" not in str(plugins)
    assert anesim.sweep(keys, tmp_path, client=client).computed == 29
