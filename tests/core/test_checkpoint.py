import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import infolevels as il
from benchmarks import known
from infolevels._core import checkpoint, stages
from infolevels._core.stages import Stage
from infolevels.estimators import gaussian
from infolevels.estimators.counting import lattice, pivots
from tests.long_runs import ANALYSES
from tests.pinned.test_results import differences

pytestmark = pytest.mark.usefixtures("short_fits")

TABLE = np.random.default_rng(0).integers(2, size=(400, 6))
FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


@pytest.fixture
def chunks(monkeypatch):
    """Counts the chunks that finish, and interrupts the run at `chunks.limit`."""
    add = Stage.add

    def counted(stage, done, part):
        if counted.n == counted.limit:
            raise KeyboardInterrupt
        counted.n += 1
        add(stage, done, part)

    counted.n, counted.limit = 0, None
    monkeypatch.setattr(Stage, "add", counted)
    monkeypatch.setattr(stages, "MAX_UNMERGED_PARTS", 2)
    return counted


@pytest.mark.parametrize("name", ANALYSES)
def test_a_run_broken_off_twice_gives_the_same_bits_and_repeats_no_chunk(name, path, chunks):
    expected = ANALYSES[name](checkpoint=path.with_name("whole.npz"), n_jobs=1).to_dict()
    n_chunks, chunks.n = chunks.n, 0
    for chunks.limit in (n_chunks // 3, n_chunks - 1):
        with pytest.raises(KeyboardInterrupt):
            ANALYSES[name](checkpoint=path, n_jobs=1)
    chunks.limit = None
    assert ANALYSES[name](checkpoint=path, n_jobs=2).to_dict() == expected
    assert chunks.n == n_chunks
    assert ANALYSES[name](n_jobs=2).to_dict() == expected


def test_a_killed_command_resumes(path, tmp_path, chunks):
    table = np.random.default_rng(0).integers(2, size=(30_000, 200), dtype=np.int8)
    np.save(tmp_path / "wide.npy", table)
    # Saves come often, so that one falls within the last stage on any machine.
    program = "from infolevels import cli; from infolevels._core import checkpoint; "
    program += "checkpoint.SAVE_SECONDS = 0.02; cli.program()"
    command = [sys.executable, "-c", program, "orders", tmp_path / "wide.npy", "--jobs", "1"]
    command += ["--max-order", "4", "--exhaustive", "--resamples", "0", "--checkpoint", path]

    def last_stage():
        with np.load(path) as archive:
            return json.loads(archive["infolevels"].item())["stages"][-1]

    with subprocess.Popen(command) as process:
        while process.poll() is None and not (path.exists() and "Order 4" in last_stage()[0]):
            time.sleep(0.02)
        process.kill()
    name, done, _ = last_stage()
    assert 0 < done < int(name.split()[2])

    options = {"max_order": 4, "exhaustive": True, "n_resamples": 0, "rng": 0}
    resumed = il.decompose(il.read_table(tmp_path / "wide.npy"), checkpoint=path, **options)
    n_resumed, chunks.n = chunks.n, 0
    assert resumed.to_dict() == il.decompose(table, **options).to_dict()
    assert n_resumed < chunks.n


def one_cell_changed():
    table = TABLE.copy()
    table[-1, -1] ^= 1
    return table


@pytest.mark.parametrize(
    "change",
    [
        {"data": one_cell_changed()},
        {"data": TABLE[:, ::-1]},
        {"target": 5},
        {"max_order": 2},
        {"estimator": "plugin"},
        {"weights": 1 + np.arange(400) % 2},
        {"groups": np.arange(400) // 20},
        {"given": np.arange(400) % 2},
        {"null": "shift"},
        {"bins": {0: 2}},
        {"exhaustive": False},
        {"n_resamples": 4},
        {"rng": 1},
        {"rng": np.random.default_rng(1)},
    ],
)
def test_other_data_or_settings_are_refused_and_the_file_is_kept(path, change):
    options = {"data": TABLE, "n_resamples": 3, "rng": 0, "checkpoint": path}
    il.decompose(**options)
    saved = path.read_bytes()
    with pytest.raises(il.InputError, match=r"from (other data or settings|another seed)"):
        il.decompose(**options | change)
    assert path.read_bytes() == saved


@pytest.mark.parametrize(
    "change", [{"order": 2}, {"top": 3}, {"score": "gain"}, {"search": "beam"}]
)
def test_another_scan_is_refused(path, change):
    il.scan(TABLE, n_resamples=0, checkpoint=path)
    with pytest.raises(il.InputError, match="other data or settings"):
        il.scan(TABLE, n_resamples=0, checkpoint=path, **change)


def test_another_ensemble_is_refused(path):
    il.ensemble([[[1, 2], [3, 4]], [[1], [2, 3, 4]], [[1, 2], [3], [4]]], checkpoint=path)
    with pytest.raises(il.InputError, match="other data or settings"):
        il.ensemble([[[1, 2], [3, 4]], [[1], [2, 3, 4]], [[1, 3], [2], [4]]], checkpoint=path)


def test_the_unit_and_how_numbers_are_spelt_may_change(path):
    nats = il.decompose(TABLE, max_order=3, checkpoint=path)
    bits = il.decompose(TABLE * 1.0, max_order=np.int64(3), unit="bits", checkpoint=str(path))
    np.testing.assert_allclose(bits.to_frame()["high"] * np.log(2), nats.to_frame()["high"])


def test_a_users_null_is_drawn_afresh(path):
    def p_value(null):
        copies = TABLE[:, [0, 0, 1]]
        return il.decompose(copies, null=null, n_resamples=19, checkpoint=path).to_frame()[
            "p_value"
        ][2]

    assert p_value(lambda table, rng: rng.permuted(table, axis=0)) == 0.05
    assert p_value(lambda table, rng: table) == 1


@pytest.mark.parametrize("kind", ["text", "array", "archive", "cut", "flipped", "newer"])
def test_a_file_that_cannot_be_resumed_is_left_alone(path, kind, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", checkpoint.FORMAT_VERSION + (kind == "newer"))
        il.decompose(TABLE, n_resamples=0, checkpoint=path)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= kind == "flipped"
    path.write_bytes({"text": b"a,b\n0,1\n", "cut": content[:-50]}.get(kind, content))
    if kind in ("array", "archive"):
        with path.open("wb") as file:
            (np.save if kind == "array" else np.savez)(file, TABLE)
    saved = path.read_bytes()
    with pytest.raises(il.InputError, match="newer version" if kind == "newer" else "damaged"):
        il.decompose(TABLE, n_resamples=0, checkpoint=path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("file", sorted(FORMAT_1.iterdir()), ids=lambda file: file.stem)
def test_format_1_still_resumes(file, path, chunks):
    """These files were broken off on the way. Never make them again: users hold such files."""
    analysis = ANALYSES[file.stem.partition("_")[0]]
    shutil.copy(file, path)
    resumed = analysis(checkpoint=path).to_frame().select_dtypes("number")
    n_resumed, chunks.n = chunks.n, 0
    fresh = analysis(checkpoint=path.with_name("fresh.npz")).to_frame().select_dtypes("number")
    np.testing.assert_allclose(resumed, fresh, rtol=0, atol=1e-9)
    assert n_resumed < chunks.n

    # Each count is taken up. Only a sample of chains or resamples may now be another one.
    counts = [name for name in checkpoint._read(file)[1] if "[" not in name and "Prob" not in name]
    assert set(counts) <= checkpoint._read(path.with_name("fresh.npz"))[1].keys()


def test_an_old_default_ensemble_opens_and_keeps_its_distances_by_depth(path):
    shutil.copy(FORMAT_1 / "ensemble.npz", path)
    paired = ANALYSES["paired levels"]
    assert paired(checkpoint=path).to_dict() == paired().to_dict()
    assert checkpoint._read(FORMAT_1 / "ensemble.npz")[1].keys() < checkpoint._read(path)[1].keys()


def test_an_old_default_scan_opens_and_keeps_its_counts_for_their_score(path, chunks):
    shutil.copy(FORMAT_1 / "scan.npz", path)
    default = ANALYSES["scan"](score="auto", checkpoint=path)
    assert default.to_dict() == ANALYSES["scan"](score="auto").to_dict()
    assert checkpoint._read(FORMAT_1 / "scan.npz")[1].keys() < checkpoint._read(path)[1].keys()


@pytest.mark.parametrize("name", ["packed", "lattice", "scan", "gaussian"])
def test_other_cost_models_resume_with_the_kernels_that_began(name, path, chunks, monkeypatch):
    expected = ANALYSES[name](checkpoint=path, n_resamples=0).to_dict()
    for module, cost in [
        (pivots, "SECONDS_PER_SORTED_ROW"),
        (pivots, "SECONDS_PER_CELL"),
        (lattice, "SECONDS_PER_VALUE"),
        (gaussian, "SECONDS_PER_LATTICE_SUBSET"),
    ]:
        monkeypatch.setattr(module, cost, 1e4 * getattr(module, cost))
    chunks.limit = chunks.n
    resumed = ANALYSES[name](checkpoint=path, n_resamples=0).to_dict()
    assert not list(differences(resumed, expected, tolerance=1e-10))


def test_two_runs_at_once_do_not_share_a_checkpoint_unnoticed(path, monkeypatch):
    add, saved = Stage.add, []

    def add_as_another_run_ends(*arguments):
        monkeypatch.setattr(Stage, "add", add)
        il.scan(TABLE, n_resamples=0, checkpoint=path)
        saved.append(path.read_bytes())
        add(*arguments)

    monkeypatch.setattr(Stage, "add", add_as_another_run_ends)
    with pytest.raises(il.InputError, match="Another run has written"):
        il.decompose(TABLE, n_resamples=0, checkpoint=path)
    assert [path.read_bytes()] == saved


@pytest.mark.parametrize("kind", ["uneven gaps", "counts"])
def test_counts_of_the_untreated_table_are_kept_but_not_used(tmp_path, monkeypatch, kind):
    rng, path = np.random.default_rng(0), tmp_path / "run.npz"
    table = known.poisson(rng, (200, 3), 8, 0.4)
    if kind == "uneven gaps":
        table = known.with_uneven_gaps(rng, known.markov_chain(rng, (2000, 3), 2), [1], 0.8)
    options = {"rng": 0, "n_resamples": 0}
    with monkeypatch.context() as untreated:
        untreated.setattr("infolevels.analyses.analysis.evened", lambda dataset, **_: dataset)
        untreated.setattr("infolevels.data.binning._supported_bins", lambda *_: [99] * 3)
        before = il.decompose(table, checkpoint=path, **options).to_dict()
    with np.load(path) as archive:
        saved = {array.tobytes() for name, array in archive.items() if name != "infolevels"}
    resumed = il.decompose(table, checkpoint=path, **options).to_dict()
    assert resumed == il.decompose(table, **options).to_dict() != before
    with np.load(path) as archive:
        assert saved < {array.tobytes() for array in archive.values()}
