"""The two tables of a time course."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels.analyses.time_course.estimates import Estimate
from infolevels.analyses.time_course.evidence import Evidence
from infolevels.inference.order_tests.claims import Claim
from infolevels.inference.over_time.clusters import Span

CLUSTER_COLUMNS = [
    "order",
    "start",
    "stop",
    "n_times",
    "p_value",
    "mean_local_difference",
    "carriers",
    "higher_order",
    "p_beyond_pairs",
    "higher_carriers",
]


def course_table(
    index: pd.MultiIndex,
    estimates: Sequence[Estimate],
    evidence: Evidence,
    n_rows: Ints,
    scale: float,
) -> pd.DataFrame:
    values = scale * np.array([estimate.values for estimate in estimates])
    n_resolved = np.array([estimate.n_resolved for estimate in estimates])
    n_orders = values.shape[1]
    columns = {
        "local_difference": values.ravel(),
        "p_value": evidence.p_values.ravel(),
        "cumulative": values.cumsum(axis=1).ravel(),
        "resolved": ((np.arange(n_orders) < n_resolved[:, None]) & ~np.isnan(values)).ravel(),
        "n_rows": np.repeat(n_rows, n_orders),
    }
    return pd.DataFrame(columns, index)


def cluster_table(
    spans: Sequence[Span],
    beyond: Mapping[Span, Claim],
    course: pd.DataFrame,
    names: Sequence[Hashable],
) -> pd.DataFrame:
    rows = []
    for span in sorted(spans, key=lambda span: span.first):
        values = course["local_difference"].xs(span.order, level="order")
        values, claim = values.iloc[span.first : span.last + 1], beyond.get(span, Claim())
        higher = sorted(claim.carriers) if claim.order else []
        rows.append(
            [
                span.order,
                *values.index[[0, -1]],
                len(values),
                span.p_value,
                values.mean(),
                tuple(names[at] for at in span.carriers),
                claim.order,
                claim.p_value,
                tuple(names[at] for at in higher),
            ]
        )
    index = pd.RangeIndex(1, len(rows) + 1, name="cluster")
    types = {"order": int, "n_times": int, "higher_order": "Int64"}
    types |= dict.fromkeys(["p_value", "mean_local_difference", "p_beyond_pairs"], float)
    return pd.DataFrame(rows, index, CLUSTER_COLUMNS).astype(types)
