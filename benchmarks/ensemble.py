"""Reading and comparing many trees, against DendroPy's reading and rapidtrees' Robinson-Foulds.

Usage: python -m benchmarks.ensemble
"""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import dendropy
import numpy as np

import infolevels as il
from benchmarks.timing import best_seconds, machine, peak_memory

N_TIPS, N_TREES, N_MANY_TREES = 100, 1000, 10_000


def random_newick(rng: np.random.Generator, n_missing: int = 0) -> str:
    """An unrooted tree with branch lengths, from joining random pairs."""
    parts = [f"taxon_{tip}" for tip in rng.permutation(N_TIPS)[n_missing:]]
    while len(parts) > 3:
        pair = (parts.pop(rng.integers(len(parts))) for _ in range(2))
        parts.append(f"({','.join(f'{part}:{rng.random():.6f}' for part in pair)})")
    return f"({','.join(f'{part}:{rng.random():.6f}' for part in parts)});"


def read_and_compare(path: Path) -> il.Ensemble:
    return il.ensemble(il.read_hierarchies(path), progress=False)


def summarise(path: Path) -> None:
    read_and_compare(path).summary()


def robinson_foulds(texts: list[str]) -> None:
    import rapidtrees

    names = list(map(str, range(len(texts))))
    rapidtrees.pairwise_rf_from_newick_iter(names, iter(texts), [{}], [0] * len(texts))


def main() -> None:
    print(f"{machine()}\n\n| {N_TREES:,} trees of {N_TIPS} tips | Time | Over DendroPy's reading |")
    print("|---|--:|--:|")
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        whole, gappy, many = (Path(folder, name) for name in ("whole", "gappy", "many"))
        whole.write_text("\n".join(texts := [random_newick(rng) for _ in range(N_TREES)]))
        gappy.write_text("\n".join(random_newick(rng, 5) for _ in range(N_TREES)))
        tasks = {
            "DendroPy reads them": partial(dendropy.TreeList.get, path=whole, schema="newick"),
            "We read them and find all distances": partial(read_and_compare, whole),
            "Also supports, transfer supports and instability": partial(summarise, whole),
            "All distances, if each lacks five tips": partial(read_and_compare, gappy),
        }
        if find_spec("rapidtrees"):
            tasks["rapidtrees' Robinson-Foulds matrix"] = partial(robinson_foulds, texts)
        seconds = [best_seconds(task, 3) for task in tasks.values()]
        for name, own in zip(tasks, seconds, strict=True):
            print(f"| {name} | {own:.3g} s | {own / seconds[0]:.2g} |", flush=True)
        many.write_text("\n".join(random_newick(rng) for _ in range(N_MANY_TREES)))
        own = best_seconds(partial(summarise, many), 1)
    print(f"\n{N_MANY_TREES:,} trees, with supports: {own:.0f} s, and {peak_memory()} at the peak.")


if __name__ == "__main__":
    main()
