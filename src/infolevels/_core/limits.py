"""The largest inputs that are taken. Anything larger is refused before it is built."""

from dataclasses import dataclass

from infolevels._core.errors import InputError


@dataclass
class Limit:
    most: int
    unit: str
    advice: str

    def check(self, subject: str, amount: float) -> None:
        if amount > self.most:
            raise InputError(f"{subject} has over {self.most:,} {self.unit}. {self.advice}")


BYTES = Limit(4 * 2**30, "bytes", "Split it, or save it as .npy or Parquet.")
CELLS = Limit(4 * 10**9, "cells", "Take fewer rows or columns, or for spike times, wider bins.")
COLUMNS = Limit(10**6, "columns", "If it has a row for each variable, pass --transpose.")
STATES = Limit(10**7, "states", "Merge the rare ones, or leave it out (--drop).")
TREE_VARIABLES = Limit(10**4, "variables to cluster", "Choose fewer (--keep).")
DEPTH = Limit(10**6, "levels of brackets", "Check that it is a tree.")
HIERARCHIES = Limit(20_000, "hierarchies", "Thin them, for example to every tenth.")


def check_shape(subject: str, n_rows: float, n_columns: int) -> None:
    COLUMNS.check(subject, n_columns)
    CELLS.check(subject, n_rows * n_columns)
