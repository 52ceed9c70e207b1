"""What only a real process shows."""

import os
import select
import signal
import subprocess
import sys

import numpy as np
import pytest

import infolevels as il


def test_help_and_import_load_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "infolevels", "compare", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "matplotlib", "pandas", "numpy", "torch"}


def test_importing_decompose_leaves_the_slow_parts_of_scipy_unloaded():
    """After `import scipy`, each loads only when it is first used."""
    code = "import sys, infolevels as il; il.decompose; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"scipy.optimize", "scipy.interpolate", "scipy.ndimage"} & set(run.stdout.split())


def test_names_that_the_terminal_cannot_show_are_spelt_out(tmp_path):
    il.datasets.gate("and").rename(columns={"y": "短"}).to_csv(tmp_path / "and.csv", index=False)
    command = [sys.executable, "-m", "infolevels", "orders", tmp_path / "and.csv", "--exact"]
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\u77ed" in subprocess.run(command, env=env, capture_output=True, check=True).stdout


def test_every_public_name_loads():
    assert all(getattr(il, name) is not None for name in il.__all__)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_long_run_shows_progress_and_obeys_ctrl_c(tmp_path, jobs):
    pty = pytest.importorskip("pty")
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).random((20_000, 300)) < 0.5)
    screen, terminal = pty.openpty()
    options = ["--max-order", "5", "--exhaustive", "--jobs", jobs]  # Hours of work.
    with subprocess.Popen(
        [sys.executable, "-m", "infolevels", "orders", tmp_path / "wide.npy", *options],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            shown = b""
            while b"Order 4" not in shown and select.select([screen], [], [], 120)[0]:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
    shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"left" in shown
    assert b"Traceback" not in shown


def test_a_file_piped_in_is_not_overwritten(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n0,1\n")
    command = [sys.executable, "-m", "infolevels", "orders", "-", "--output", tmp_path / "a.csv"]
    with (tmp_path / "a.csv").open() as piped:
        run = subprocess.run(command, stdin=piped, capture_output=True, text=True)
    assert (run.returncode, (tmp_path / "a.csv").read_text()) == (2, "a,b\n0,1\n")
    assert "would overwrite the input" in run.stderr
