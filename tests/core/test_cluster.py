"""On a real cluster of worker processes."""

import json
import os
import signal
import socket
import subprocess
import sys

import cloudpickle
import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from distributed.utils import get_mp_context

import infolevels as il
from infolevels._core import cluster, parallel
from infolevels._core.runner import Runner
from infolevels._core.stages import Stage
from infolevels._kernels.subsets import subset_at
from tests.long_runs import ANALYSES

pytestmark = pytest.mark.usefixtures("short_fits")

WIDE = np.random.default_rng(0).integers(2, size=(20_000, 110), dtype=np.int8)
# Workers, and those that replace killed ones, are forked from a process that has done the imports.
# Dask's own profiling and monitoring would take much of these short runs.
SETTINGS = {
    "distributed.worker.multiprocessing-method": "forkserver",
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.memory.monitor-interval": "10s",
}


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with dask.config.set(SETTINGS):
        get_mp_context().set_forkserver_preload(["distributed", "tests.long_runs"])
        with (
            LocalCluster(
                n_workers=2, threads_per_worker=1, processes=True, **local,
                worker_dashboard_address="127.0.0.1:0", scheduler_kwargs={"dashboard": False},
            ) as running,
            Client(running) as client,
        ):  # fmt: skip
            yield client


def on_cluster(analysis, *arguments, **options):
    with joblib.parallel_config(backend="dask"):
        return analysis(*arguments, **options)


@pytest.mark.parametrize("name", ANALYSES)
def test_threads_and_a_cluster_agree_to_the_bit(client, name):
    """The tests of checkpoints hold two threads to one."""
    here = ANALYSES[name](n_jobs=1).to_dict()
    with get_task_stream(client) as stream:
        remote = on_cluster(ANALYSES[name]).to_dict()
    assert here == remote
    assert any("chunks" in task["key"] for task in stream.data)


def test_both_workers_get_chunks(client):
    """A run of a few short chunks may well go to one."""
    with get_task_stream(client) as stream:
        on_cluster(il.decompose, WIDE, max_order=4, exhaustive=True, n_resamples=0)
    assert len({task["worker"] for task in stream.data if "chunks" in task["key"]}) == 2


def test_the_data_is_sent_once(client, monkeypatch):
    submit, sizes = client.submit, []

    def measured(function, *arguments, **options):
        plain = [argument for argument in arguments if not hasattr(argument, "key")]
        sizes.append(len(cloudpickle.dumps(plain)))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", measured)
    on_cluster(il.scan, WIDE, order=2, score="connected", n_resamples=12)
    assert len(sizes) > 12
    assert WIDE.nbytes < sum(sizes) < 2 * WIDE.nbytes


def on_each_chunk(client, task, n_chunks):
    chunks = ((step, step + 1) for step in range(n_chunks))
    return list(cluster.Cluster(client).run(task, chunks, n_chunks))


def test_a_worker_keeps_one_copy_of_a_task(client):
    """A scan's task remembers its best scores so far, and skips what cannot beat them."""
    seen = []

    def task(start, stop):
        seen.append(start)
        return len(seen)

    assert on_each_chunk(client, task, 16).count(1) <= 2


def test_a_worker_reuses_its_compiled_kernels(client):
    """It would compile afresh for a copy of a kernel, or for a read-only array."""
    table = WIDE.copy()

    def task(start, stop):
        return subset_at.stats.cache_path is not None, table.flags.writeable

    assert on_each_chunk(client, task, 4) == [(True, True)] * 4


def test_a_checkpoint_passes_between_a_cluster_and_threads(client, tmp_path, monkeypatch):
    remote = on_cluster(ANALYSES["scan"], checkpoint=tmp_path / "run.npz")
    monkeypatch.delattr(Stage, "add")
    assert ANALYSES["scan"](checkpoint=tmp_path / "run.npz").to_dict() == remote.to_dict()


def test_the_command_line_takes_a_scheduler(client, tmp_path):
    np.save(tmp_path / "wide.npy", table := WIDE[:1000, :60])
    command = [sys.executable, "-m", "infolevels", "scan", tmp_path / "wide.npy", "--json"]
    command += ["--resamples", "0", "--scheduler", client.scheduler.address]
    with get_task_stream(client) as stream:
        run = subprocess.run(command, capture_output=True, check=True)
    assert stream.data
    hits = il.scan(table, n_resamples=0).to_frame()
    assert [hit["score"] for hit in json.loads(run.stdout)["groups"]] == hits["score"].tolist()


def test_an_absent_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECTING_SECONDS", 0.2)
    with socket.socket() as unused:  # Ours, and not listening.
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(il.InputError, match=address), parallel.connected_to(address):
            pass


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0.0")
    with pytest.raises(il.InputError, match=r"Every worker needs infolevels 0\.0"):
        on_cluster(ANALYSES["ensemble"])


def test_a_device_is_refused(client):
    with pytest.raises(il.InputError, match="cluster counts on its CPUs"):
        on_cluster(ANALYSES["packed"], device="cpu:0")


def test_a_users_null_runs_here(client):
    processes = set()

    def null(table, rng):
        processes.add(os.getpid())
        return rng.permuted(table, axis=0)

    on_cluster(ANALYSES["scan"], null=null)
    assert processes == {os.getpid()}


def test_calls_that_are_themselves_tasks_do_not_wait_for_their_own_worker(client):
    tasks = [joblib.delayed(il.total_correlation)(WIDE[:, :3]) for _ in range(2)]
    assert (
        on_cluster(joblib.Parallel(2, timeout=120), tasks)
        == [il.total_correlation(WIDE[:, :3])] * 2
    )


@pytest.mark.parametrize(("analysis", "n_killed"), [("orders", 1), ("scan", 2)])
def test_killing_workers_changes_nothing(client, monkeypatch, analysis, n_killed):
    """With both gone, so is every copy of the data that they held."""

    def run():
        if analysis == "scan":
            return il.scan(WIDE, order=4, score="synergy", n_resamples=0).to_dict()
        return il.decompose(WIDE, max_order=4, n_resamples=0).to_dict()

    expected, results = run(), Runner._results
    client.wait_for_workers(2)
    doomed = list(client.run(os.getpid).values())[:n_killed]

    def results_and_kill(runner, label, *arguments):
        for result in results(runner, label, *arguments):
            while doomed and label in ("Order 4", "Scanning"):
                os.kill(doomed.pop(), signal.SIGKILL)
            yield result

    monkeypatch.setattr(Runner, "_results", results_and_kill)
    assert on_cluster(run) == expected
    assert not doomed
