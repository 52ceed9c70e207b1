"""Whole calls with a device, beside the same calls on the CPU."""

import shutil
import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import infolevels as il
from infolevels._core.stages import Stage
from infolevels._core.workload import Workload
from infolevels._gpu import support
from infolevels.analyses.scan.screening import Screening
from infolevels.estimators.counting.packed import PackedCounter
from infolevels.estimators.counting.tensors import TensorCounter
from tests.tables import dependent_table, with_gaps

FORMAT_1 = Path(__file__).with_name("format_1")


def table_of(alphabets, n_rows=250, gaps=0.0):
    rng = np.random.default_rng(0)
    table = dependent_table(rng, n_rows, alphabets)
    return with_gaps(rng, table, gaps) if gaps else table


@pytest.mark.parametrize(
    ("gaps", "options"), [(0, {"target": 0}), (0, {"given": 0, "max_order": 2}), (0.03, {})]
)
def test_a_device_changes_no_profile(device, gaps, options, short_fits):
    table, options = table_of([2, 3] * 3, 600, gaps), {"max_order": 3, "n_resamples": 0} | options
    here = il.decompose(table, rng=0, **options)
    with torch.autocast(torch.device(device).type), torch.inference_mode():
        there = il.decompose(table, rng=0, device=device, **options)
    assert set(there.to_frame()["kernel"]) == {"tensors"}
    assert there.notes == here.notes
    frames = [profile.to_frame().drop(columns="kernel") for profile in (there, here)]
    assert_frame_equal(*frames, rtol=0, atol=1e-11)
    assert_frame_equal(there.by_variable(), here.by_variable(), rtol=0, atol=1e-11)


@pytest.mark.parametrize(
    ("gaps", "options"),
    [(0, {"target": 0, "score": "information"}), (0.05, {"order": 2, "score": "connected"})],
)
def test_a_device_changes_no_scan_or_surrogate(device, gaps, options, monkeypatch):
    from infolevels._gpu.scores import Leaders

    table, options = table_of([2, 3] * 3, gaps=gaps), options | {"n_resamples": 2, "top": 3}
    here, searches, above = il.scan(table, rng=0, **options), set(), Leaders.above
    monkeypatch.setattr(Leaders, "above", lambda own, *a: searches.add(own) or above(own, *a))
    assert il.scan(table, rng=0, device=device, **options).to_dict() == here.to_dict()
    assert len(searches) == 3


@pytest.mark.parametrize(
    ("n_columns", "options"), [(7, {"target": 0}), (6, {}), (11, {"order": 2})], ids=str
)
def test_a_device_changes_no_default_scan(device, n_columns, options, monkeypatch):
    """Few enough survive the screen that it decides which groups are tested."""
    monkeypatch.setattr("infolevels.estimators.budgets.MIN_SURVIVORS", 15)
    monkeypatch.setattr("infolevels.estimators.budgets.n_residual_classes", lambda *_: 2)
    table = table_of([2, 3, *[2] * (n_columns - 2)], gaps=0.05)
    survivors, found = Screening.survivors, []
    monkeypatch.setattr(Screening, "survivors", lambda *a: found.append(survivors(*a)) or found[-1])
    options = options | {"top": 2, "n_resamples": 0, "rng": 0}
    here, n_screens = il.scan(table, **options), len(found)
    monkeypatch.delattr(Screening, "_by_bitmaps")
    monkeypatch.delattr(PackedCounter, "_count")
    assert il.scan(table, device=device, **options).to_dict() == here.to_dict()
    for ours, theirs in zip(found[:n_screens], found[n_screens:], strict=True):
        assert {*map(tuple, ours.tolist())} == {*map(tuple, theirs.tolist())}


@pytest.mark.parametrize("gaps", [0, 0.02])
def test_a_device_changes_no_tree(device, gaps, monkeypatch):
    monkeypatch.setattr("infolevels.estimators.budgets.TREE_SURROGATES", 2)
    table, options = table_of([2] * 5, gaps=gaps), {"max_order": 2, "n_resamples": 0, "rng": 0}
    there, here = (il.variable_tree(table, device=name, **options) for name in (device, "cpu"))
    assert there.hierarchy == here.hierarchy
    assert any("ran on the CPU" in note for note in there.notes) == bool(gaps)


@pytest.mark.parametrize(
    ("analysis", "table", "options"),
    [
        (il.decompose, table_of([2] * 5), {"max_order": 2, "estimator": "chao-shen"}),
        (il.decompose, table_of([2] * 5), {"max_order": 4}),
        (il.scan, table_of([2] * 5), {"order": 4, "score": "gain"}),
        (il.scan, table_of([2, 2, 16], 2000), {"order": 2, "score": "gain", "estimator": "plugin"}),
        (il.scan, table_of([2] * 5), {"order": 2}),
    ],
)
def test_what_a_device_cannot_count_is_said(device, analysis, table, options, short_fits):
    notes = analysis(table, n_resamples=0, device=device, **options).notes
    assert f"ran on the CPU, not on {device}. A device only counts" in " ".join(notes)


@pytest.mark.parametrize(
    ("triton", "cause"),
    [(None, "needs Triton, which"), (SimpleNamespace(__version__="3.2.0"), "needs Triton 3.3")],
)
@pytest.mark.parametrize(
    ("analysis", "options"), [(il.scan, {"score": "gain"}), (il.decompose, {"max_order": 2})]
)
def test_without_triton_the_cpu_works(triton, cause, analysis, options, monkeypatch, short_fits):
    monkeypatch.setitem(sys.modules, "triton", triton)
    monkeypatch.setattr(support, "obstacle", support.obstacle.__wrapped__)
    table, options = table_of([2] * 5), options | {"n_resamples": 0, "rng": 0}
    there = analysis(table, device="cpu:0", **options)
    assert_frame_equal(there.to_frame(), analysis(table, **options).to_frame())
    assert f"ran on the CPU, not on cpu:0. Counting on a device {cause}" in " ".join(there.notes)


def test_an_absent_device_is_refused():
    with pytest.raises(il.InputError, match="Cannot use device 'cuda:99'"):
        il.scan(table_of([2] * 5), device="cuda:99")


def test_a_device_that_runs_out_of_memory_says_so(device, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("infolevels._gpu.slabs.Slabs._gather", full)
    with pytest.raises(il.InputError, match="ran out of memory"):
        il.scan(table_of([2] * 5), score="gain", device=device)


@pytest.fixture
def resume(tmp_path, monkeypatch, short_fits):
    """Gives the kernels that were used, and the step from which each chunk went on.

    The release that had float32 products broke these runs off within their top order: that of
    order 3 at step 12. Never make the files again: users hold such files.
    """
    table, add = table_of([2, 3] * 4, 2000), Stage.add

    def run(top, device):
        path, reached = tmp_path / f"order_{top}.npz", []
        if not path.exists():
            shutil.copy(FORMAT_1 / path.name, path)
        monkeypatch.setattr(Stage, "add", lambda own, *a: reached.append(own.done) or add(own, *a))
        options = {"max_order": top, "n_resamples": 0, "rng": 1}
        resumed = il.decompose(table, device=device, checkpoint=path, **options)
        expected = il.decompose(table, **options)
        assert_allclose(resumed.by_variable(), expected.by_variable(), rtol=0, atol=1e-11)
        return set(resumed.to_frame()["kernel"]), reached

    return run


def test_a_stored_run_goes_on_from_its_step(device, resume):
    kernels, reached = resume(3, device)
    assert kernels == {"tensors"}
    assert 12 in reached


def test_a_stored_run_of_a_higher_order_ends_on_the_cpu(device, resume):
    assert "tensors" not in resume(4, device)[0]


def test_a_run_that_remembers_its_device_goes_on_without_it(device, resume, monkeypatch):
    count = TensorCounter._count

    def interrupted(*arguments):
        if arguments[-2] > 12:
            raise KeyboardInterrupt
        return count(*arguments)

    monkeypatch.setattr(TensorCounter, "_count", interrupted)
    monkeypatch.setattr(Workload, "chunks", lambda work, done=0: in_two(done, work.n_steps))
    with pytest.raises(KeyboardInterrupt):
        resume(3, device)
    monkeypatch.setattr("infolevels._gpu.support.usable_bytes", lambda _: 0)
    kernels, reached = resume(3, device)
    assert kernels == {"packed"}
    assert 16 in reached


def in_two(start, stop):
    return pairwise(sorted({start, (start + stop) // 2, stop}))
