import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import infolevels as il
from infolevels.data.rows import Rows
from tests.tables import estimates

BITS = il.datasets.full_adder(n_rows=501, noise=0.1, rng=0).to_numpy()


def profile_of(data, **options):
    return estimates(data, **options).to_frame()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "spell",
    [
        lambda x: x.astype(bool),
        lambda x: x.astype(np.int8),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">i4"),
        lambda x: x / 2,
        lambda x: 1 - 2 * x,
        lambda x: x * 2**32,
        lambda x: x.astype(np.uint64) + np.uint64(2**63),
        lambda x: np.where(x, "None", "Some"),
        lambda x: np.where(x, b"a", b"b"),
        lambda x: x.tolist(),
        lambda x: pd.DataFrame(x).astype(pd.CategoricalDtype([7, 1, 0])),
        lambda x: pd.DataFrame(x).astype("Int64"),
        lambda x: pd.DataFrame(x).astype("string"),
        lambda x: pd.DataFrame(x).astype(pd.SparseDtype(int, 0)),
        lambda x: pd.DataFrame(x).to_records(index=False),
        np.asfortranarray,
        read_only,
        sparse.csr_array,
        sparse.coo_matrix,
    ],
)
def test_the_spelling_of_states_does_not_matter(spell):
    assert_frame_equal(profile_of(spell(BITS)), profile_of(BITS), check_exact=True)


def test_constant_columns_are_left_out():
    padded = estimates(np.column_stack([BITS, np.zeros((501, 1900))]), max_order=9)
    assert_frame_equal(padded.to_frame(), profile_of(BITS))
    assert "1,900 constant columns" in padded.notes[0]


def test_a_column_is_constant_if_only_unused_rows_vary():
    extra = np.arange(501) == 0
    weights = 1 - extra
    padded = profile_of(np.column_stack([BITS, extra]), weights=weights)
    assert_frame_equal(padded, profile_of(BITS[1:]))


@pytest.mark.parametrize("n_varying", [0, 1])
def test_too_few_varying_columns_give_zero(n_varying):
    table = np.column_stack([BITS[:, :n_varying], np.ones((501, 3))])
    assert profile_of(table)["local_difference"].tolist() == [0]


def test_a_constant_target_gives_zero():
    assert profile_of(BITS, target=np.ones(501))["local_difference"].tolist() == [0] * 5


@pytest.mark.parametrize(
    "identifier", [np.arange(501), np.arange(501)[::-1] * 7.0, [f"cell{i}" for i in range(501)]]
)
def test_identifiers_are_left_out(identifier):
    profile = estimates(pd.DataFrame(BITS).assign(id=identifier))
    assert_frame_equal(profile.to_frame(), profile_of(BITS))
    assert "identifier column: 'id'" in profile.notes[0]


def test_blank_rows_change_nothing():
    profile = estimates(np.vstack([BITS, np.full((40, 5), np.nan)]))
    assert_frame_equal(profile.to_frame(), profile_of(BITS))
    assert "40 rows with no values, and used 501" in profile.notes[0]


def test_shared_gaps_are_not_dependence():
    rng = np.random.default_rng(0)
    table = rng.integers(2, size=(4000, 5)).astype(float)
    table[rng.random(4000) < 0.4, :3] = np.nan
    assert profile_of(table)["local_difference"].abs().max() < 0.01


def test_scattered_gaps_do_not_cost_the_table():
    rng = np.random.default_rng(0)
    copies = np.tile(rng.integers(2, size=(2000, 1)), 60)
    profile = estimates(np.ma.array(copies, mask=rng.random(copies.shape) < 0.1), max_order=2)
    assert profile.to_frame().loc[2, "conditional_mi"] == pytest.approx(np.log(2), abs=0.005)
    assert "about 1,6" in profile.notes[0]


def test_nan_among_words_is_a_gap():
    with pytest.warns(il.ResultWarning, match="1 row"):
        assert il.entropy(["a", "b", np.nan], exact=True, unit="bits") == pytest.approx(1)


def test_a_nearly_empty_column_is_left_out():
    profile = estimates(pd.DataFrame(BITS).assign(rare=[0, 1, 0, 1] + [None] * 497))
    assert_frame_equal(profile.to_frame(), profile_of(BITS))
    assert "nearly empty column: 'rare'" in profile.notes[0]


def test_row_numbers_in_a_frequency_table():
    counts = pd.DataFrame(BITS).value_counts().reset_index()
    numbered = counts.assign(row=range(len(counts)))
    assert_frame_equal(profile_of(numbered, weights="count"), profile_of(counts, weights="count"))
    assert (
        "Hardly a value repeats in 'row'"
        in estimates(numbered, weights="count", exact=True).notes[0]
    )


@pytest.mark.parametrize("run", [1, 100], ids=["scattered", "in runs"])
def test_rows_are_taken_in_the_order_asked(run):
    rng = np.random.default_rng(0)
    rows = Rows(rng.integers(9, size=(50, 6000), dtype=np.int8), np.ones(6000, np.int64))
    places = rng.permutation(np.arange(6000).reshape(-1, run))[: 3000 // run].ravel()
    taken = rows.take(places, rows.counts[places]).values
    np.testing.assert_array_equal(taken, rows.values[:, places], strict=True)
    assert taken.flags.c_contiguous
