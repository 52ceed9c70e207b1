"""Distributions whose decomposition is known.

Each function returns a DataFrame. Given `n_rows`, the rows are independent samples. Otherwise they
are the whole distribution, every row equally likely, ready for `exact=True`.
"""

from infolevels.datasets.codes import parity, reed_solomon
from infolevels.datasets.gates import GATES, full_adder, gate

__all__ = ["GATES", "full_adder", "gate", "parity", "reed_solomon"]
