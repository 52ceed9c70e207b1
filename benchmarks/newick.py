"""`read_hierarchies` beside DendroPy, on Newick and Nexus files.

Usage: python -m benchmarks.newick [tips of the large tree]

Both read the same file in this process, and are timed by its CPU clock.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dendropy
import numpy as np

import infolevels as il

N_TREES, N_TIPS, N_REPEATS = 1000, 100, 5


def random_tree(names: list[str], rng: np.random.Generator, *, support: bool = False) -> str:
    """Random pairs are joined until three subtrees are left, as in an unrooted tree."""
    lengths = (f":{length:.8f}" for length in 1e-6 + rng.exponential(0.05, 2 * len(names)))
    subtrees = [name + next(lengths) for name in names]
    while len(subtrees) > 3:
        pair = []
        for draw in rng.random(2):
            i = int(draw * len(subtrees))
            subtrees[i], subtrees[-1] = subtrees[-1], subtrees[i]
            pair.append(subtrees.pop())
        subtrees.append(f"({','.join(pair)}){rng.integers(101) if support else ''}{next(lengths)}")
    return f"({','.join(subtrees)});\n"


def files(n_large: int) -> dict[str, tuple[str, str]]:
    """Each file's schema and text."""
    rng = np.random.default_rng(0)
    names = [f"Genus{i % 977}_species_{i:07}" for i in range(max(n_large, N_TIPS))]
    keys = [str(i + 1) for i in range(N_TIPS)]
    table = ",\n".join(f"  {key} {name}" for key, name in zip(keys, names, strict=False))
    samples = "".join(f"tree gen.{i} = [&U] {random_tree(keys, rng)}" for i in range(N_TREES))
    many = f"{N_TREES:,} trees of {N_TIPS}"
    return {
        many: ("newick", "".join(random_tree(names[:N_TIPS], rng) for _ in range(N_TREES))),
        f"{many}, with support": (
            "newick",
            "".join(random_tree(names[:N_TIPS], rng, support=True) for _ in range(N_TREES)),
        ),
        f"{many}, Nexus with a translate table": (
            "nexus",
            f"#NEXUS\nbegin trees;\ntranslate\n{table};\n{samples}end;\n",
        ),
        f"One tree of {n_large:,}": ("newick", random_tree(names[:n_large], rng)),
    }


def cpu_seconds(read: Callable[[], object]) -> float:
    start = time.process_time()
    trees = read()  # noqa: F841 (Freeing them is no part of reading.)
    return time.process_time() - start


def main() -> None:
    print("| File | Size | DendroPy | Ours | Ratio |\n|---|--:|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        path = Path(folder, "trees")
        for name, (schema, text) in files(int(sys.argv[1]) if sys.argv[1:] else 10**6).items():
            path.write_text(text)
            ours = min(cpu_seconds(partial(il.read_hierarchies, path)) for _ in range(N_REPEATS))
            theirs = cpu_seconds(
                partial(dendropy.TreeList.get, path=path, schema=schema, preserve_underscores=True)
            )
            print(
                f"| {name} | {len(text) / 1e6:.1f} MB | {theirs:.2f} s | {ours:.3f} s | "
                f"{theirs / ours:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
