"""The cache of compiled kernels, on a toy package whose one kernel calls into another file."""

import errno
import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from infolevels._core import compile_cache
from infolevels._core.jit import kernel

CALLER = """
from infolevels._core.jit import kernel
from toy_kernels.callee import amount

@kernel
def add(x):
    return x + amount()
"""
CALLEE = """
from infolevels._core.jit import helper

@helper
def amount():
    return {}
"""
COMPILED, LOADED = "compiled", "loaded"


def forget_toy():
    compile_cache._source_digest.cache_clear()
    for name in [name for name in sys.modules if name.startswith("toy_kernels")]:
        del sys.modules[name]


def imported():
    """The kernel as a new process would find it."""
    forget_toy()
    return importlib.import_module("toy_kernels.caller").add


def call(add, x=0):
    return add(x), LOADED if add.stats.cache_hits else COMPILED


@pytest.fixture
def toy(tmp_path, monkeypatch):
    package = tmp_path / "toy_kernels"
    package.mkdir()
    (package / "caller.py").write_text(CALLER)
    (package / "callee.py").write_text(CALLEE.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield package
    forget_toy()


def stored(toy):
    return sorted((toy / "__pycache__").iterdir())


def test_a_new_process_runs_a_changed_callee(toy, tmp_path):
    script = "import toy_kernels.caller as c; print([c.add(0), len(c.add.stats.cache_hits)])"
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def value_and_hits():
        command = [sys.executable, "-c", script]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=env))

    assert value_and_hits() == [1, 0]
    assert value_and_hits() == [1, 1]
    (toy / "callee.py").write_text(CALLEE.format(2))
    assert value_and_hits() == [2, 0]
    assert len(list((tmp_path / "cache").rglob("*.nbc"))) == 1
    assert not (toy / "__pycache__").exists()


def test_each_signature_is_kept(toy):
    for how in (COMPILED, LOADED):
        assert [call(imported(), x) for x in (1, 0.5)] == [(2, how), (1.5, how)]


def test_other_options_compile_again(toy):
    add = imported()
    assert call(add) == (1, COMPILED)
    assert call(kernel(add.py_func)) == (1, LOADED)
    assert call(kernel(add.py_func, fastmath=True)) == (1, COMPILED)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: b"garbage" * 100,
        lambda content: content[:1000] + bytes(500) + content[1500:],
    ],
    ids=["empty", "truncated", "garbage", "zeros in the machine code"],
)
def test_a_damaged_file_is_replaced(toy, damage):
    call(imported())
    (path,) = stored(toy)
    path.write_bytes(damage(path.read_bytes()))
    assert call(imported()) == (1, COMPILED)
    assert call(imported()) == (1, LOADED)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES], ids=errno.errorcode.get)
def test_a_failed_write_after_an_upgrade_does_not_bring_the_old_kernel_back(toy, monkeypatch, code):
    def fail(path, content):
        path.touch()
        raise OSError(code, os.strerror(code))

    call(imported())
    before = stored(toy)
    (toy / "callee.py").write_text(CALLEE.format(2))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fail)
        assert call(imported()) == (2, COMPILED)
    assert stored(toy) == before
    assert call(imported()) == (2, COMPILED)
    assert call(imported()) == (2, LOADED)


@pytest.mark.parametrize("since", ["the start", "the import"])
def test_kernels_run_where_no_folder_is_writable(toy, monkeypatch, since):
    def refuse(*_, **__):
        raise PermissionError

    add = imported()
    monkeypatch.setattr(os, "makedirs", refuse)  # Permissions would not stop root.
    assert call(imported() if since == "the start" else add) == (1, COMPILED)
    assert not stored(toy)


def test_a_users_own_functions_keep_numbas_cache(toy):
    assert call(numba.njit(cache=True)(imported().py_func)) == (1, COMPILED)
    assert {path.suffix for path in stored(toy)} == {".nbi", ".nbc"}
