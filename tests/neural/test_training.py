"""Seeds, stopping, divergence, the clock and checkpoints."""

import itertools
import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import save_file

import infolevels as il
from infolevels._core.device import choose_device
from infolevels._core.files import UnsharedFile
from infolevels.neural import fitting, training
from infolevels.neural.checkpoint import Checkpoint
from infolevels.neural.stopping import Plan, Record, Schedule
from tests.tables import dependent_table

TABLE = dependent_table(np.random.default_rng(0), 1000, [2, 3, 2])


def same(a, b):
    return a.to_frame().equals(b.to_frame()) and a.learning_curve().equals(b.learning_curve())


def total(profile):
    return profile.to_frame()["cumulative"].iloc[-1]


@pytest.fixture(scope="module")
def neural(neural):
    """Long enough for a stall, and for two rounds of the last stage."""
    return partial(neural, effort=0.007)


@pytest.fixture(scope="module")
def uninterrupted(neural):
    return neural(TABLE)


@pytest.fixture(scope="module")
def finished_file(neural, tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "run.safetensors"
    neural(TABLE, checkpoint=path)
    return path


@pytest.fixture
def finished(finished_file, tmp_path):
    return shutil.copy(finished_file, tmp_path / "run.safetensors")


def test_a_seed_fixes_the_result_and_global_state_is_left_alone(neural, uninterrupted):
    state, n_threads = torch.manual_seed(123).get_state(), torch.get_num_threads()
    with torch.no_grad():
        assert same(neural(TABLE), uninterrupted)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == n_threads
    assert np.float32(1e-38) / np.float32(10) > 0
    assert not same(neural(TABLE, rng=1), uninterrupted)


def test_the_default_precision_does_not_matter(neural, uninterrupted):
    torch.set_default_dtype(torch.float64)
    try:
        assert same(neural(TABLE), uninterrupted)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_training_needs_no_foreach_kernels(neural, monkeypatch):
    """Apple's GPUs have none."""
    for name in ("_has_foreach_support", "_device_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_, **__: False)
    assert len(neural(TABLE).learning_curve()) > 1


def test_the_spelling_of_states_does_not_matter(neural, uninterrupted):
    assert same(neural(np.array(["z", "y", "x"])[TABLE]), uninterrupted)


def test_auto_takes_a_gpu_if_there_is_one(monkeypatch):
    for found, chosen in ((torch.device("cuda"), "cuda"), (None, "cpu")):
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda d=found, **_: d)
        assert choose_device("auto").type == chosen


def steps_taken(gain_at, schedule, ceiling=1.0):
    record = Record("", [0.0])
    while not record.finished:
        record.steps += schedule.round_steps
        record.best_gains = [gain_at(record.steps)]
        record.end_round(schedule, ceiling, diverged=False)
    return record.steps, record.stopped_by


def test_stopping_outlasts_a_plateau_but_not_a_solved_problem():
    schedule = Schedule(0.01, round_steps=10, search_steps=1000, max_steps=5000)
    assert steps_taken(lambda step: 0.0, schedule) == (1300, "stall")
    late_start = steps_taken(lambda step: np.clip((step - 950) / 2000, 0, 0.5), schedule)
    assert 1950 < late_start[0] < 3000
    assert steps_taken(lambda step: 1.0, schedule) == (100, "stall")
    assert steps_taken(lambda step: step / 1e4, schedule) == (5000, "steps")


def test_a_run_that_diverges_says_so_and_stays_a_bound(neural, monkeypatch, uninterrupted):
    for name in ("SEARCH", "SHARED"):
        monkeypatch.setattr(fitting, name, Plan(1e30, search_steps=100, operations=1e12))
    profile = neural(TABLE, effort=0.1)
    assert profile.settings["training"]["shared network"]["stopped_by"] == "divergence"
    assert any("Training diverged (shared network, 3 times" in note for note in profile.notes)
    assert 0 < total(profile) < total(uninterrupted) + 0.02
    assert json.dumps(profile.to_dict(), allow_nan=False)
    assert not any("diverged" in note for note in uninterrupted.notes)


def test_training_recovers_from_one_bad_step(neural, monkeypatch, uninterrupted):
    calls, real = itertools.count(), fitting._hidden_gains

    def once_nan(*arguments):
        gains, weights = real(*arguments)
        return gains * (torch.nan if next(calls) == 10 else 1), weights

    monkeypatch.setattr(fitting, "_hidden_gains", once_nan)
    profile = neural(TABLE)
    assert any("1 time, first by step 20) and went on" in note for note in profile.notes)
    assert total(profile) == pytest.approx(total(uninterrupted), abs=0.02)


def test_the_clock_cuts_training_short_and_a_checkpoint_goes_on(neural, monkeypatch, tmp_path):
    ticks = itertools.count(time.monotonic())
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: next(ticks))  # A second for each look.
        cut = neural(TABLE, time_limit=150, checkpoint=tmp_path / "run")
    assert sum(stage["steps"] for stage in cut.settings["training"].values()) < 150
    assert any("time limit of 150 s cut training short" in note for note in cut.notes)
    resumed = neural(TABLE, checkpoint=tmp_path / "run")
    assert not any("time limit" in note for note in resumed.notes)
    assert resumed.learning_curve().iloc[0].equals(cut.learning_curve().iloc[0])


def test_scoring_stops_when_it_is_overdue(neural, monkeypatch):
    monkeypatch.setattr(training, "GRACE_SECONDS", 0)
    profile = neural(TABLE, time_limit=1e-9, max_order=3)
    assert profile.to_frame().index.tolist() == [2]
    assert "Stopped at order 2 to save time" in profile.notes[-1]


def test_a_limit_that_allows_no_step_gives_the_floor(neural, uninterrupted):
    profile = neural(TABLE, time_limit=1e-9)
    assert 0 < total(profile) < total(uninterrupted)
    assert len(profile.plot_learning_curve().axes) == 1


@pytest.mark.parametrize(
    ("stage", "n_saves"), [("specialists", 2), ("shared network", 6), ("gates", 1)]
)
def test_an_interrupted_run_resumes_to_the_same_bits(
    neural, uninterrupted, monkeypatch, tmp_path, stage, n_saves
):
    saves, save = itertools.count(1), Checkpoint.save

    def save_and_stop(*arguments):
        save(*arguments)
        if arguments[1] == stage and next(saves) == n_saves:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training, "SAVE_SECONDS", -1)
        patch.setattr(Checkpoint, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            neural(TABLE, checkpoint=tmp_path / "run")
    assert same(neural(TABLE, checkpoint=tmp_path / "run", rng=None), uninterrupted)


def test_a_killed_process_resumes(neural, uninterrupted, tmp_path):
    np.save(tmp_path / "table.npy", TABLE)
    script = (
        "import numpy, infolevels, infolevels.neural.training as t; t.SAVE_SECONDS = -1; "
        "infolevels.decompose(numpy.load('table.npy'), estimator='neural', effort=0.007, rng=0, "
        "n_jobs=1, device='cpu', n_resamples=0, checkpoint='run')"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "run").exists():
            time.sleep(0.01)
        process.kill()
    assert (tmp_path / "run").exists()
    assert same(neural(TABLE, checkpoint=tmp_path / "run"), uninterrupted)


def test_a_finished_checkpoint_trains_no_more(neural, uninterrupted, finished, monkeypatch):
    monkeypatch.delattr(training._Run, "train_round")
    assert same(neural(TABLE, checkpoint=finished), uninterrupted)


def test_a_failed_save_keeps_the_checkpoint_before_it(finished, monkeypatch):
    def disk_full(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    before = finished.read_bytes()
    monkeypatch.setattr("infolevels.neural.checkpoint.save_file", disk_full)
    with pytest.raises(il.InputError, match="No space left"):
        Checkpoint(UnsharedFile(finished), "", 0).save("stage", {}, {})
    assert finished.read_bytes() == before
    assert list(finished.parent.iterdir()) == [finished]


def test_a_checkpoint_of_format_1_opens(neural, tmp_path, monkeypatch):
    """The file is from this very call. Never write it again: users hold ones like it."""
    path = shutil.copy(Path(__file__).with_name("format_1.safetensors"), tmp_path)
    monkeypatch.delattr(training._Run, "train_round")
    profile = neural(il.datasets.parity(2, n_rows=200, rng=0), effort=0.1, checkpoint=path)
    assert profile.to_frame()["cumulative"][2] == pytest.approx(np.log(2), abs=0.01)
    assert list(profile.settings["training"]) == ["specialists", "shared network", "gates"]


def with_header(**changes):
    def spoil(path):
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["infolevels"])
        save_file({}, path, {"infolevels": json.dumps(header | changes)})

    return spoil


@pytest.mark.parametrize(
    ("spoil", "data", "options", "message"),
    [
        (None, TABLE[::-1], {}, "other data or settings"),
        (None, TABLE, {"target": 2}, "other data or settings"),
        (None, TABLE, {"groups": np.arange(1000) % 9}, "other data or settings"),
        (None, TABLE, {"rng": 1}, "another seed"),
        (with_header(format=2), TABLE, {}, "newer version"),
        (with_header(split="0"), TABLE, {}, "other rows"),
        (lambda path: path.write_text("my notes"), TABLE, {}, "not a checkpoint"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), TABLE, {}, "damaged"),
        (lambda path: save_file({"w": torch.ones(1)}, path), TABLE, {}, "not a checkpoint"),
    ],
)
def test_another_file_is_refused_and_left_alone(neural, finished, spoil, data, options, message):
    if spoil:
        spoil(finished)
    before = finished.read_bytes()
    with pytest.raises(il.InputError, match=message):
        neural(data, checkpoint=finished, **options)
    assert finished.read_bytes() == before
