"""Large tables are coded by a kernel, which must give just what small ones get."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from infolevels._core.runner import Runner
from infolevels.data import bulk
from infolevels.data.columns import encode
from infolevels.data.prepare import prepare
from infolevels.data.table import as_table

N_ROWS = 1043
CONTAINERS = [np.ascontiguousarray, np.asfortranarray, pd.DataFrame, lambda x: x.repeat(2, 0)[::2]]


@pytest.fixture(autouse=True)
def small_tables_too(monkeypatch):
    monkeypatch.setattr(bulk, "MIN_CELLS", 0)
    monkeypatch.setattr(bulk, "CELLS_AT_ONCE", 9000)
    monkeypatch.setattr(bulk, "SECONDS_PER_CELL", 1e-6)


def awkward_columns(dtype):
    rng = np.random.default_rng(0)
    choices = [
        [0, 1],
        [0, 1, 2],
        [1],
        [-1, 1],
        [3, 18],
        [3, 19],
        [0, 256],
        [127, 128],
        [-128, -127],
    ]
    choices += [[250, 255], [0, 255]]
    columns = [rng.choice(values, N_ROWS) for values in choices]
    columns += [np.append(np.tile([2, 0, 1], 347), [3, 3]), np.append(np.zeros(N_ROWS - 1), 257)]
    table = np.column_stack(columns).astype(np.int64).astype(dtype)
    if table.dtype.kind == "f":
        gappy = [[0, 1, np.nan], [0, 0.5], [0, np.inf], [np.nan], [-128, -127, np.nan], [0, 1e30]]
        rare = np.append(np.arange(12), np.full(N_ROWS - 12, np.nan))
        more = np.column_stack([*(rng.choice(values, N_ROWS) for values in gappy), rare])
        table = np.hstack([table, more.astype(dtype)])
    return table


def assert_coded_alike(data):
    table = as_table(data)
    coded = bulk.coded_in_bulk(table, range(len(table.names)), Runner(2, lambda *_: None))
    for position, column in coded.items():
        expected = encode(table.names[position], table.column(position))
        for field, value in vars(expected).items():
            np.testing.assert_array_equal(getattr(column, field), value, field, strict=True)
    return coded


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "i8", "u8", "f4", "f8"])
@pytest.mark.parametrize("container", CONTAINERS)
def test_columns_are_those_that_encode_gives(dtype, container):
    assert {0, 1, 2, 4, 11} <= set(assert_coded_alike(container(awkward_columns(dtype))))


def test_a_frame_of_many_types():
    parts = {dtype: pd.DataFrame(awkward_columns(dtype)) for dtype in ("?", "i1", "u1", "f8")}
    frame = pd.concat(parts, axis=1)
    for kind in ("category", "Int64", str, object):
        frame["other", str(kind)] = parts["u1"][1].astype(kind)
    assert 20 < len(assert_coded_alike(frame)) < frame.shape[1]


def test_a_sparse_matrix():
    assert 0 in assert_coded_alike(sparse.csr_array(awkward_columns("i8")))


@pytest.mark.parametrize("roles", [{}, {"target": 0}, {"target": 2}, {"weights": 2}])
def test_the_matrix_of_codes_has_just_the_columns_in_use(roles):
    samples = prepare(awkward_columns("i8")[:, [0, 1, 4]], **roles)
    expected = [column.codes for column in samples.columns_and_target]
    np.testing.assert_array_equal(samples.codes(), expected)
