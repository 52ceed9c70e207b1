"""The information that each node of the centre shares with the hierarchies."""

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload
from infolevels.hierarchies.ensemble.forest import Forest
from infolevels.hierarchies.measures.information import hmi_parts
from infolevels.hierarchies.measures.matching import Align, Matched
from infolevels.hierarchies.measures.paired import PairedTrees

# Predicted times, which only size the chunks of parallel work.
SECONDS_PER_HIERARCHY, SECONDS_PER_ELEMENT = 1e-3, 1e-6
COLUMNS = [f"{of}{name}" for of in ("", "subtree_") for name in ("mean", "std", "relative_std")]


def node_information(
    forest: Forest, index: int, align: Align, scale: float, workers: Workers
) -> pd.DataFrame:
    """Over the hierarchies, the mean and deviation of the HMI at each node of one of them."""
    center, own_numbers = forest.as_compared(index)
    if not forest.is_complete:  # Each pair would have other nodes.
        return pd.DataFrame(np.nan, range(center.n_nodes), COLUMNS)

    def hmi_by_node(other: int) -> Floats:
        """Two rows: for each node's own split, and for its whole subtree."""
        hierarchy, numbers = forest.as_compared(other)
        matched = Matched([center, hierarchy], [own_numbers, numbers], align, ())
        trees = PairedTrees.of(matched, keeps_nodes=True).trees
        own = scale * trees[0].by_whole_tree(hmi_parts(*trees).by_node[0])
        return np.array([own, center.tree.subtree_sums(own)])

    # Take moments about the centre's own values. About 0, the variance of trees that nearly agree
    # would be lost in rounding.
    origin = hmi_by_node(index)

    def summed_moments(start: int, stop: int) -> Floats:
        differences = np.array(list(map(hmi_by_node, range(start, stop)))) - origin
        return np.array([differences.sum(axis=0), np.square(differences).sum(axis=0)])

    seconds = len(forest) * (SECONDS_PER_HIERARCHY + SECONDS_PER_ELEMENT * len(center))
    with workers.running(seconds) as runner:
        sums = sum(runner.map("Nodes", summed_moments, Workload(len(forest), seconds)))
    first_moment, second_moment = np.asarray(sums) / len(forest)
    means = origin + first_moment
    deviations = np.sqrt(np.maximum(second_moment - first_moment**2, 0))
    relative = deviations / np.where(means > 0, means, np.nan)
    return pd.DataFrame(
        np.stack([means, deviations, relative], 1).reshape(6, -1).T, columns=COLUMNS
    )
