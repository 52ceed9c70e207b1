"""The paper's naive baseline: of each size, only n random subsets are modelled."""

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints


class Counts:
    """The patterns' frequencies, with Good and Turing's share for the unseen spread evenly."""

    def __init__(self, rows: Ints, n_states: int) -> None:
        self.n_states, self.place_values = n_states, float(n_states) ** np.arange(rows.shape[1])
        counts = pd.Series(rows @ self.place_values).value_counts()
        self.unseen = ((counts == 1).sum() + 1) / (len(rows) + 2)
        self.frequencies = counts / len(rows)

    def probabilities(self, rows: Ints) -> Floats:
        seen = self.frequencies.reindex(rows @ self.place_values, fill_value=0).to_numpy()
        return (1 - self.unseen) * seen + self.unseen / float(self.n_states) ** rows.shape[1]

    def last_given_the_rest(self, rows: Ints) -> Floats:
        """[row, state of the last variable]."""
        joint = np.column_stack(
            [
                self.probabilities(np.column_stack([rows[:, :-1], np.full(len(rows), state)]))
                for state in range(self.n_states)
            ]
        )
        return joint / joint.sum(axis=1, keepdims=True)


def subset_scores(
    fitting: Ints, held_out: Ints, n_states: int, rng: np.random.Generator
) -> dict[str, float | list[float]]:
    n = fitting.shape[1]

    def nll(subset: Ints) -> float:
        model = Counts(fitting[:, subset], n_states)
        return float(-np.log(model.probabilities(held_out[:, subset])).mean())

    sizes = np.arange(1, n + 1)
    entropies = np.array([np.mean([nll(rng.permutation(n)[:k]) for _ in range(n)]) for k in sizes])
    last = Counts(fitting, n_states).last_given_the_rest(held_out)
    return {
        "joint": entropies[-1],
        "last": -np.log(last[np.arange(len(last)), held_out[:, -1]]).mean(),
        "differences": (-n * np.diff(entropies / sizes)).tolist(),
    }
