"""Output that cannot be written, and the settings that a command must leave alone."""

import errno
import io
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest

NO_SPACE = "Error: Cannot write to standard output: No space left on device.\n"
COMPARE = ["compare", "types.csv", "clusters.nwk", "--output", "levels.csv"]


class FullDisk(io.StringIO):
    def write(self, text):
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def full():
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    with Path("/dev/full").open("w") as device:
        yield device


def process(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    command = [sys.executable, "-m", "infolevels", *arguments]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}  # Then some writes fail only at exit.
    return subprocess.run(command, stdout=stdout, stderr=stderr, env=buffered, text=True)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_files_are_saved_though_nothing_can_be_printed(cli, example_files, monkeypatch, form):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", FullDisk())
        run = cli(*COMPARE, *form)
    assert run.status == 1
    assert run.err.endswith(NO_SPACE)
    assert len(pd.read_csv("levels.csv")) == 2


def test_the_result_survives_a_full_standard_error(cli, example_files, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", FullDisk())
        run = cli(*COMPARE)
    assert run.status == 1
    assert "AHMI 0.827" in run.out
    assert len(pd.read_csv("levels.csv")) == 2


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_a_process_with_a_full_standard_output_says_so_in_one_line(full, option):
    run = process(option, stdout=full)
    assert (run.returncode, run.stderr) == (1, NO_SPACE)


def test_a_process_with_a_closed_pipe_says_so_in_one_line():
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    run = process("--help", stdout=writing_end)
    os.close(writing_end)
    assert (run.returncode, run.stderr) == (
        1,
        "Error: Cannot write to standard output: Broken pipe.\n",
    )


def test_bad_input_keeps_its_status_when_standard_error_is_full(full):
    assert process("orders", stderr=full).returncode == 2


def test_a_missing_argument_is_named(cli):
    run = cli("orders")
    assert run.status == 2
    assert "Missing argument" in run.err


@pytest.mark.parametrize("arguments", [COMPARE, ["orders", "absent.csv"]])
def test_a_command_leaves_global_settings_alone(cli, example_files, monkeypatch, arguments):
    def settings():
        return dict(os.environ), warnings.showwarning, [*warnings.filters], sys.stdout, sys.stderr

    monkeypatch.delenv("MPLBACKEND")
    before = settings()
    cli(*arguments)
    assert settings() == before
