"""Saving leaves matplotlib and the warning filters as they were."""

import io
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import pytest

import infolevels as il
from infolevels.report.saving import drawing_for_files, save_figure
from infolevels.report.style import new_figure

FIRST_SAVE = """
import sys, warnings
import infolevels as il

result = il.compare([[0, 1], [2]], [[0], [1, 2]])
filters = list(warnings.filters)
assert not {"matplotlib", "jinja2"} & set(sys.modules)
result.save_report(sys.argv[1])

import matplotlib
assert warnings.filters == filters
assert "matplotlib.pyplot" not in sys.modules  # Only pyplot chooses a backend.
assert dict.items(matplotlib.rcParams) == dict.items(matplotlib.rcParamsOrig)
"""


def settings():
    return dict(plt.rcParams), [*warnings.filters], plt.get_fignums(), plt.gcf()


@pytest.fixture
def before():
    """The settings of a user who has two figures open, and is working on the first."""
    plt.figure(1), plt.figure(2), plt.figure(1)
    return settings()


def test_the_first_save_of_a_process_chooses_no_backend(tmp_path):
    env = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    run = subprocess.run(
        [sys.executable, "-c", FIRST_SAVE, tmp_path / "report.html"],
        env=env,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


def test_saving_from_several_threads(before):
    def save(_):
        with drawing_for_files():
            figure = new_figure((1, 1))
        figure.suptitle("title")
        save_figure(figure, file := io.BytesIO(), "svg")
        return file.getvalue()

    with ThreadPoolExecutor(4) as pool:
        assert all(b">title</text>" in drawing for drawing in pool.map(save, range(16)))
    assert settings() == before


def test_a_warning_raised_while_saving_keeps_its_origin():
    figure = new_figure((1, 1))
    figure.savefig = lambda *_, **__: warnings.warn("old", DeprecationWarning, stacklevel=1)
    with pytest.warns(DeprecationWarning, match="old") as caught:
        save_figure(figure, io.BytesIO(), "png")
    assert caught[0].filename == __file__


def test_a_figure_that_cannot_be_saved(before, tmp_path):
    with pytest.raises(FileNotFoundError):
        save_figure(new_figure((1, 1)), tmp_path / "absent" / "figure.png", "png")
    assert settings() == before


def test_a_report_that_cannot_be_saved(before, tmp_path):
    with pytest.raises(il.InputError, match="folder is missing"):
        il.compare([[0, 1], [2]], [[0], [1, 2]]).save_report(tmp_path / "absent" / "report.html")
    assert settings() == before


def test_a_report_whose_figure_cannot_be_drawn(before, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.axes.Axes.plot", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        il.compare([[0, 1], [2]], [[0], [1, 2]]).save_report(tmp_path / "report.html")
    assert settings() == before


def test_a_figure_to_be_shown_belongs_to_pyplot():
    assert new_figure((1, 1)) is plt.gcf()
