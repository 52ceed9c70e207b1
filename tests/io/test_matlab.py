"""Structs and cell arrays, in both versions of the MAT file."""

import gzip
import io
from itertools import count

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

import infolevels as il
from tests.recordings import COUNTS, WIDTH, train

BITS = np.random.default_rng(0).integers(2, size=(40, 3))
SIDE = np.array([5.0, 6, 7, 8])


def cell(rows):
    cells = np.empty((len(rows), len(rows[0])), object)
    for i, j in np.ndindex(cells.shape):
        cells[i, j] = rows[i][j]
    return cells


UNITS = cell([[train(counts) for counts in COUNTS[0].T]])
UNITS_BY_TRIALS = cell([[train(counts) for counts in unit] for unit in COUNTS.transpose(2, 0, 1)])


def save_v73(path, variables):
    """As MATLAB lays it out: HDF5 after a header, with axes reversed and cells as references."""
    numbers = count()

    def store(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, inner in value.items():
                store(node, field, inner)
        elif isinstance(value, str):
            codes = np.array([[ord(letter)] for letter in value], np.uint16)
            node, kind = group.create_dataset(name, data=codes), "char"
        elif (value := np.atleast_2d(value)).dtype == object:
            refs = [store(file["#refs#"], str(next(numbers)), item).ref for item in value.T.flat]
            refs = np.array(refs, h5py.ref_dtype).reshape(value.T.shape)
            node, kind = group.create_dataset(name, data=refs), "cell"
        else:
            stored = value.T.astype(float) if value.size else np.array(value.shape, np.uint64)
            node, kind = group.create_dataset(name, data=stored), "double"
            if not value.size:
                node.attrs["MATLAB_empty"] = np.uint8(1)
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("#refs#")
        for name, value in variables.items():
            store(file, name, value)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.fixture(params=[savemat, save_v73], ids=["v5", "v7.3"])
def saved(request, tmp_path):
    def save(**variables):
        request.param(tmp_path / "a.mat", variables)
        return tmp_path / "a.mat"

    return save


def test_a_cell_for_each_unit(saved):
    path = saved(spikes=UNITS, depth=SIDE)
    assert_array_equal(il.read_table(path, bin=WIDTH), COUNTS[0])
    with pytest.raises(il.InputError, match=r"'spikes' holds spike times.*--bin"):
        il.read_table(path)
    assert il.read_table(path, array="depth")["depth"].tolist() == [*SIDE]


@pytest.mark.parametrize(
    ("spikes", "options"),
    [
        (UNITS_BY_TRIALS, {}),
        (UNITS_BY_TRIALS.T, {"transpose": True}),
        (UNITS_BY_TRIALS.T, {"variable_axis": 1}),
        (cell([[unit[None] for unit in UNITS_BY_TRIALS]]), {}),
    ],
)
def test_units_by_trials(saved, spikes, options):
    path = saved(run={"spikes": spikes}, cue=cell([[*"ababab"]]))
    raster = il.read_table(path, bin=WIDTH, keep=["?", "cue"], **options)
    assert raster.pop("cue").tolist() == [*"a" * 20, *"b" * 20] * 3
    assert_array_equal(raster, COUNTS.reshape(-1, 4))
    assert_array_equal(raster.index.get_level_values("group"), np.repeat(range(6), 20))


def test_an_array_of_structs(tmp_path):
    units = np.array(list(zip(UNITS[0], SIDE, strict=True)), [("times", "O"), ("depth", "O")])
    savemat(tmp_path / "a.mat", {"units": units})
    assert_array_equal(il.read_table(tmp_path / "a.mat", bin=WIDTH), COUNTS[0])


def test_a_cell_of_one(saved):
    assert_array_equal(il.read_table(saved(x=cell([[BITS]]), side=SIDE)), BITS)
    assert_array_equal(il.read_table(saved(x=cell([[{"y": cell([[SIDE]])}]])))["x.y"], SIDE)
    assert_array_equal(il.read_table(saved(x=UNITS[:, :1]), bin=WIDTH), COUNTS[0, :, :1])


def test_a_side_array_is_never_the_table(saved):
    path = saved(trials=cell([[BITS, 1 - BITS]]), side=SIDE)
    with pytest.raises(il.InputError, match=r"trials\{2\} \(40, 3\).*--array"):
        il.read_table(path)
    assert_array_equal(il.read_table(path, array="trials{2}"), 1 - BITS)
    with pytest.raises(il.InputError, match="writecell"):
        il.read_table(saved(rows=cell([["a", "b", "c"], [1, 2, 3], [4, 5, 6]]), side=SIDE))
    with pytest.raises(il.InputError, match="several arrays"):
        il.read_table(saved(a=BITS[:, 0], b=BITS[:, 1], positions=np.eye(2)))


def test_a_side_vector_does_not_stand_for_a_matlab_table(tmp_path):
    save_v73(path := tmp_path / "a.mat", {"results": SIDE, "side": SIDE})
    with h5py.File(path, "r+") as file:
        file["results"].attrs["MATLAB_class"] = np.bytes_("table")
    with pytest.raises(il.InputError, match="writetable"):
        il.read_table(path)
    assert list(il.read_table(path, array="side")) == ["side"]


def test_nor_for_numpy_s_ragged_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", spikes=UNITS[0], side=SIDE)
    with pytest.raises(il.InputError, match="'spikes' holds Python objects"):
        il.read_table(tmp_path / "a.npz")


def test_vectors_come_in_a_fixed_order(saved):
    names = [f"v{letter}" for letter in "abcdefgh"]
    path = saved(**dict.fromkeys(names, SIDE), title="a run", labels=cell([["x", "y"]]))
    assert list(il.read_table(path)) == names
    assert list(il.read_table(path, array=names[::-1])) == names[::-1]


def test_a_gzipped_stream(saved):
    assert_array_equal(il.read_table(io.BytesIO(gzip.compress(saved(x=BITS).read_bytes()))), BITS)
