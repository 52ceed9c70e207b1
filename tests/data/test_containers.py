"""Whatever holds a table, the result is the same."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import infolevels as il
from tests.tables import estimates

FRAME = il.datasets.full_adder(n_rows=300, noise=0.1, rng=0)
CODES = FRAME.to_numpy()


def read_only(array):
    array = array.copy(order="K")
    array.flags.writeable = False
    return array


def differences(data, **options):
    return estimates(data, **options).to_frame()["local_difference"]


CONTAINERS = {
    "Polars": pl.from_pandas(FRAME),
    "Polars categories": pl.from_pandas(FRAME).cast(pl.String).cast(pl.Categorical),
    "Polars booleans": pl.from_pandas(FRAME).cast(pl.Boolean),
    "Arrow": pa.table(FRAME),
    "nullable": FRAME.convert_dtypes(),
    "Arrow columns": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "sparse columns": FRAME.astype(pd.SparseDtype(float, 0)),
    "read-only": read_only(CODES.astype(np.int8)),
    "read-only, by column": read_only(np.asfortranarray(CODES, np.int8)),
    "strided": np.repeat(CODES, 2, axis=1)[:, ::2],
    "big-endian": CODES.astype(">u4"),
    "records": FRAME.to_records(index=False),
    **{str(dtype): CODES.astype(dtype) for dtype in ("f2", "g", "c8", "S1", "U1", "O", "m8[s]")},
    **{kind: sparse.coo_matrix(CODES).asformat(kind) for kind in ("coo", "csr", "lil", "dok")},
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(name):
    assert_allclose(differences(CONTAINERS[name]), differences(FRAME))


def test_polars_keeps_names_gaps_and_roles():
    gappy = FRAME.astype("Int8").mask(np.random.default_rng(0).random(FRAME.shape) < 0.05)
    polars = pl.from_pandas(gappy)
    expected = estimates(gappy, target="sum").by_variable()
    assert estimates(polars, target="sum").by_variable().equals(expected)
    assert estimates(polars.drop("sum"), target=polars["sum"]).by_variable().equals(expected)
    assert il.Hierarchy.from_labels(pl.from_pandas(FRAME)) == il.Hierarchy.from_labels(FRAME)
    with pytest.raises(il.InputError, match="collect"):
        il.decompose(polars.lazy())


def test_decimals_are_measurements():
    reals = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)).round(4))
    assert_allclose(differences(reals.map(lambda x: Decimal(str(x)))), differences(reals))


@pytest.mark.parametrize(("name", "spell"), [("sample_id", int), ("who", "S{}".format)])
def test_an_identifier_with_a_few_repeats_is_left_out(name, spell):
    profile = estimates(FRAME.assign(**{name: [spell(max(i, 3)) for i in range(300)]}))
    assert profile.columns().loc[name, "role"] == "left out"
    assert_allclose(profile.to_frame()["local_difference"], differences(FRAME))
