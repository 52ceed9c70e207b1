"""A noisy full adder among unrelated columns: which orders hold its dependence, and who has it?

Usage: python examples/full_adder.py PLOT
"""

import sys
from pathlib import Path

import infolevels as il


def main(plot: Path) -> None:
    table = il.datasets.full_adder(n_rows=20_000, noise=0.05, n_unrelated=3, rng=0)

    profile = il.decompose(table, unit="bits", rng=0)
    print(profile, end="\n\n")
    print("The unrelated columns have no share of any order:")
    print(profile.by_variable().to_string(float_format="{:z.4f}".format), end="\n\n")

    print("No input tells anything about the sum by itself, or in a pair. It takes all three:")
    print(il.decompose(table[["a", "b", "carry_in", "sum"]], target="sum", unit="bits", rng=0))

    plot.parent.mkdir(parents=True, exist_ok=True)
    profile.plot().savefig(plot, dpi=100)
    print(f"\nSaved {plot}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
