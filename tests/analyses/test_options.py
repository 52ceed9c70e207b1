"""Every analysis takes the options that apply to it, and its result has the same envelope."""

import inspect
import json

import numpy as np
import pytest

import infolevels as il
from infolevels.analyses.options import TableOptions

TABLE = il.datasets.parity(3, n_rows=200, rng=0)
RESUMABLE = [il.decompose, il.scan, il.variable_tree, il.tse_complexity]


def value(result):
    return result.to_dict() if hasattr(result, "to_dict") else float(result)


@pytest.mark.parametrize("call", [*RESUMABLE, il.connected_information])
def test_the_shared_options_are_in_the_signature_and_work(call):
    assert TableOptions.__annotations__.keys() <= inspect.signature(call).parameters.keys()
    one, two = (call(TABLE, n_jobs=n, progress=False, n_resamples=3, rng=0) for n in (1, 2))
    assert value(one) == value(two)


@pytest.mark.parametrize("call", RESUMABLE)
def test_a_checkpoint_is_taken_up_by_its_own_analysis_only(call, tmp_path):
    options = {"n_resamples": 3, "checkpoint": tmp_path / "run.npz"}
    assert value(call(TABLE, **options)) == value(call(TABLE, **options))
    with pytest.raises(il.InputError, match="other data or settings"):
        il.total_correlation(TABLE, **options)


@pytest.mark.parametrize("kind", [il.InputError, TypeError])
def test_an_unknown_option_gets_a_suggestion(kind):
    with pytest.raises(kind, match="Did you mean 'n_jobs'"):
        il.scan(TABLE, njobs=1)


def test_every_result_has_the_envelope():
    trees = [[[1, 2], [3, 4]], [[1], [2, 3, 4]]]
    tables = [call(TABLE, n_resamples=0, unit="bits") for call in RESUMABLE[:3]]
    for result in (*tables, il.compare(*trees, unit="bits"), il.ensemble(trees, unit="bits")):
        plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert isinstance(result, il.Result)
        assert plain.keys() >= {"headline", "unit", "notes", "settings", "versions"}
        assert plain["unit"] == "bits"
        assert repr(result).startswith(plain["headline"])
        assert len(result.to_frame())


def test_the_entropy_of_one_gaussian_column():
    column = il.Covariance([[4.0]])
    assert il.entropy(column) == pytest.approx(0.5 * np.log(2 * np.pi * np.e * 4))
    drawn = np.random.default_rng(0).normal(0, 2, 5000)
    assert il.entropy(drawn, estimator="gaussian") == pytest.approx(il.entropy(column), abs=0.03)


def test_the_unit_changes_no_words():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        table = rng.integers(2, size=(300, 3))
        table[:, 1] = np.where(rng.random(300) < 0.2, table[:, 0], table[:, 1])
        nats, bits = (il.decompose(table, n_resamples=39, rng=0, unit=u) for u in ("nats", "bits"))
        assert (nats.headline, nats.notes) == (bits.headline, bits.notes)


def test_a_numpy_seed_is_recorded():
    assert il.scan(TABLE, n_resamples=0, rng=np.int64(3)).to_dict()["settings"]["seed"] == 3
    assert il.compare([[1], [2]], [[1], [2]], rng=np.int64(3)).settings["seed"] == 3


def test_one_row_cannot_be_resampled():
    with pytest.raises(il.UnresolvedError, match="One row"):
        il.decompose(np.array([[0, 1]]), estimator="plugin")
