"""Parquet files and folders, and the frames that share their types."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import infolevels as il
from infolevels.data.prepare import prepare

BIG = 2**53
# Each has two values, and then gaps.
COLUMNS = {
    "int64": pa.array([BIG, BIG + 1, None, None]),
    "uint64": pa.array([2**64 - 1, 2**64 - 2, None, None], pa.uint64()),
    "bool": pa.array([True, False, None, None]),
    "decimal": pa.array([Decimal("1.125"), Decimal("1.25"), None, None]),
    "text": pa.array(["250.1", "250.10", None, None]),
    "dictionary": pa.array(["a", "b", None, None]).dictionary_encode(),
    **{
        str(kind): pa.array(np.array([1.125, 2, np.nan, 0], kind), mask=np.arange(4) == 3)
        for kind in map(np.dtype, ["f2", "f4", "f8"])
    },
}
FRAME = pd.DataFrame({"site": np.repeat([1, 2, 3], 40), "x": np.arange(120), "y": 0.5})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def through_parquet(table):
    pq.write_table(table, "a.parquet")
    return il.read_table("a.parquet")


CONTAINERS = {
    "Arrow": lambda table: table,
    "Parquet": through_parquet,
    "Polars": pl.from_arrow,
    "ArrowDtype": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


def first_column(data):
    return prepare(data, exact=True).columns[0]


@pytest.mark.parametrize("container", [*CONTAINERS, "Arrow column", "Polars column"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_values_are_exact_and_nan_is_a_gap(container, kind):
    table = pa.table({"x": COLUMNS[kind]})
    vectors = {"Arrow column": lambda t: t["x"], "Polars column": lambda t: pl.from_arrow(t)["x"]}
    column = first_column((CONTAINERS | vectors)[container](table))
    assert column.states.tolist() == COLUMNS[kind].to_pylist()[:2]
    assert column.n_rows - column.n_gaps == 2


@pytest.mark.parametrize("container", ["Arrow", "ArrowDtype"])
def test_gaps_in_a_dictionary(container):
    table = pa.table({"x": COLUMNS["float64"].dictionary_encode("encode")})
    assert first_column(CONTAINERS[container](table)).states.tolist() == [1.125, 2]


def test_nan_in_a_nullable_float_is_a_gap():
    values = pd.arrays.FloatingArray(np.array([1, 2, np.nan, 0]), np.arange(4) == 3)
    assert first_column(pd.Series(values)).states.tolist() == [1, 2]


@pytest.mark.parametrize("container", ["Arrow", "Parquet", "ArrowDtype"])
def test_categories_of_numbers_are_labels(container):
    codes = pd.Categorical([*(1000 + 7 * np.arange(400) % 57), None])
    frame = pd.DataFrame({"postcode": codes}, [f"row{i}" for i in range(401)])
    column = first_column(CONTAINERS[container](pa.table(frame)))
    assert (column.n_states, column.is_numeric) == (57, False)


def test_a_gap_by_request_rounds_nothing():
    pd.DataFrame({"x": [BIG, BIG + 1, BIG + 3, -9]}).to_parquet("a.parquet")
    table = il.read_table("a.parquet", missing=[-9, BIG + 3])
    assert table["x"].dropna().tolist() == [BIG, BIG + 1]


def test_transposing_keeps_types():
    frame = {"name": ["n", "m"], "a": [BIG + 1, 1], "b": [0.5, 2], "c": pd.array([None, 3], "Int8")}
    pd.DataFrame(frame).to_parquet("a.parquet")
    table = il.read_table("a.parquet", transpose=True)
    assert table["n"].dropna().tolist() == [BIG + 1, 0.5]
    assert table["m"].to_numpy().dtype == float
    pd.DataFrame({"a": [1, 2], "b": [2, 3]}, dtype="category").to_parquet("a.parquet")
    assert (il.read_table("a.parquet", transpose=True).dtypes == "category").all()


def test_a_partitioned_folder():
    FRAME.assign(site=FRAME["site"].replace(3, None).astype("Int64")).to_parquet(
        "study", partition_cols=["site"]
    )
    table = il.read_table("study")
    assert table["x"].tolist() == FRAME["x"].tolist()
    assert table["site"].dtype == "category"
    assert table["site"].dropna().tolist() == FRAME["site"][:80].tolist()


def test_parts_come_in_their_order(tmp_path):
    (folder := tmp_path / "out.parquet").mkdir()
    for part in range(13):  # The last is empty, and the first has no type for y.
        table = pa.table(FRAME[10 * part : 10 * part + 10])
        table = table if part else table.drop_columns("y").append_column("y", pa.nulls(10))
        pq.write_table(table, folder / f"part.{part}.parquet")
    (folder / "_SUCCESS").touch()
    (folder / ".part.0.parquet.crc").write_text("crc")
    table = il.read_table(folder)
    assert_array_equal(table, FRAME.assign(y=FRAME["y"].mask(FRAME["x"] < 10)))
    assert table.index.tolist() == list(range(120))

    FRAME[["x"]].to_parquet(folder / "other.parquet")
    with pytest.raises(il.InputError, match="different columns"):
        il.read_table(folder)
    (folder / "_delta_log").mkdir()
    with pytest.raises(il.InputError, match="Delta Lake"):
        il.read_table(folder)
