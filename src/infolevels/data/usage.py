"""What became of each column of a table."""

from collections.abc import Hashable, Mapping

import pandas as pd

from infolevels.data.dataset import Dataset


def column_usage(dataset: Dataset, treatments: Mapping[Hashable, str]) -> pd.DataFrame:
    """`dataset` is before any binning. Columns that were not analysed have no counts."""
    roles = {
        "variable": dataset.columns,
        "target": [dataset.target],
        "covariate": dataset.covariates,
    }
    treatments = {c.name: "quantile strata" for c in dataset.continuous_covariates} | {**treatments}
    rows: dict[Hashable, tuple[str, str, int | None, int | None]] = {
        column.name: (role, treatments.get(column.name, "discrete"), column.n_states, column.n_gaps)
        for role, columns in roles.items()
        for column in filter(None, columns)
    }
    rows |= {name: (role, how, None, None) for name, role, how in dataset.set_aside}
    index = pd.Index(list(rows), name="column", tupleize_cols=False)
    usage = pd.DataFrame(rows.values(), index, ["role", "treatment", "n_values", "n_gaps"])
    return usage.astype({"n_values": "Int64", "n_gaps": "Int64"})
