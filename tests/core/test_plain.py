"""Kernels that run as plain Python while their work is tiny."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from infolevels._core import plain
from infolevels._core.jit import kernel
from infolevels._core.plain import plain_while_tiny

RESULTS = """
import sys
import infolevels as il
from infolevels._core import plain
from infolevels._kernels import joint_splits, newick, partitions, trees

plain.MAX_STEPS = int(sys.argv[1])
a, b = il.read_hierarchy("types.csv"), il.read_hierarchy("clusters.nwk")
print(il.compare(a, b, rng=0).to_dict())
kernels = joint_splits.walk, newick.parse_tree, partitions.by_depth, trees.preorder
print(sum(bool(each.signatures) for each in kernels))
"""


def total(values):
    result = 0.0
    for value in values:
        result += value
    return result


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Makes the kernel as a new process would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(plain, "MAX_STEPS", 1000)
    return lambda: plain_while_tiny()(kernel(total))


def test_small_calls_add_up_to_a_compile(fresh):
    summed = fresh()
    assert summed(np.ones(3)) == 3
    assert not summed.signatures
    assert [summed(np.ones(3)) for _ in range(50)] == [3] * 50
    assert summed.signatures


def test_a_large_call_compiles_and_later_processes_load_its_code(fresh):
    first, later = fresh(), fresh()
    assert first(np.ones(1000)) == 1000
    assert later(np.ones(3)) == 3
    assert later.stats.cache_hits


@pytest.mark.usefixtures("example_files")
def test_small_trees_are_compared_to_the_same_bits_with_no_compile(tmp_path):
    def run(most_steps, **env):
        command = [sys.executable, "-W", "error::RuntimeWarning", "-c", RESULTS, str(most_steps)]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, check=True)
        return done.stdout.splitlines()

    result, n_compiled = run(0)
    assert n_compiled == b"4"
    assert run(20_000, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == [result, b"0"]
    assert not list(tmp_path.rglob("*.nbc"))
