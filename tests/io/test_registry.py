"""A format that is only registered gets everything that the built-in ones share."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import infolevels as il
from infolevels.io.formats import TABLE_FORMATS, FileTable, TableFormat
from infolevels.io.source import Source
from infolevels.io.trees.formats import HIERARCHY_FORMATS, FileHierarchies, HierarchyFormat
from tests.toy_format import write_toy

TABLE = pd.DataFrame({"a": [0, 1, -9], "b": [1, 1, 0], "c": [2, 0, 1]})


@pytest.fixture
def toy(tmp_path):
    write_toy(TABLE, tmp_path / "table.dat")
    return tmp_path / "table.dat"


def test_a_toy_file_is_recognised_even_gzipped(toy):
    assert_frame_equal(il.read_table(toy), TABLE)
    assert_frame_equal(il.read_table(io.BytesIO(gzip.compress(toy.read_bytes()))), TABLE)


def test_the_shared_options_apply_to_a_toy_file(toy):
    assert_frame_equal(il.read_table(toy, drop="c", missing=-9), TABLE[["a", "b"]].mask(TABLE < 0))
    assert_frame_equal(il.read_table(toy, transpose=True), TABLE.T)
    write_toy(pd.DataFrame({"unit": [1, 2, 1], "time": [0.1, 0.2, 1.5]}), toy)
    assert il.read_table(toy, bin=1).to_dict("list") == {1: [1, 1], 2: [1, 0]}


def test_bad_options_and_damage_are_reported_for_a_toy_file(toy):
    with pytest.raises(il.InputError, match=r"--array is for \.npz and MAT files, .* is toy"):
        il.read_table(toy, array="x")
    toy.write_bytes(toy.read_bytes()[:-5])
    with pytest.raises(il.InputError, match="may be damaged"):
        il.read_table(toy)


def test_a_toy_file_can_hold_levels(toy):
    write_toy(pd.DataFrame({"name": list("abc"), "group": list("xxy")}), toy)
    assert il.read_hierarchy(toy).to_nested() == [["a", "b"], ["c"]]


def test_a_format_can_be_a_folder(tmp_path, monkeypatch):
    np.save(tmp_path / "counts.npy", TABLE)
    with pytest.raises(il.InputError, match="a folder in no format"):
        il.read_table(tmp_path)
    folders = TableFormat(
        name="folder",
        recognises=lambda source: source.folder is not None,
        read=lambda source, _: FileTable(pd.DataFrame(np.load(source.folder / "counts.npy")), ""),
    )
    monkeypatch.setitem(TABLE_FORMATS.entries(), "folder", folders)
    assert np.array_equal(il.read_table(tmp_path), TABLE)
    checksum = Source.of(tmp_path).checksum()
    np.save(tmp_path / "counts.npy", TABLE + 1)
    assert Source.of(tmp_path).checksum() != checksum


def test_a_hierarchy_format_is_recognised_or_named(monkeypatch):
    def read(text, options):
        groups = [list(word) for word in text.removeprefix("words:").split()]
        return FileHierarchies([il.Hierarchy.from_nested(groups)], "words")

    words = HierarchyFormat(name="words", recognises=lambda t: t.startswith("words:"), read=read)
    monkeypatch.setitem(HIERARCHY_FORMATS.entries(), "words", words)
    expected = [["a", "b"], ["c"]]
    assert il.read_hierarchy(io.StringIO("words: ab c")).to_nested() == expected
    assert il.read_hierarchy(io.StringIO("ab c"), format="words").to_nested() == expected


def test_reading_text_loads_no_library_of_another_format():
    script = (
        "import io, sys, infolevels as il; il.read_hierarchy(io.StringIO('id,x\\na,1\\nb,1'));"
        "print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.split())
    assert "infolevels.io.formats.matlab" in loaded
    assert not loaded & {"dendropy", "h5py", "pymatreader", "python_calamine", "pyarrow.parquet"}
