"""The result of `time_course`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from infolevels._core.phrases import counted
from infolevels.analyses.time_course import wording
from infolevels.report.result import TableResult, plain_values
from infolevels.report.summary import Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TimeCourse(TableResult):
    """The profile at each time in the trial, and the spans of time that show dependence.

    `time_course` returns it.

    Attributes
    ----------
    n_trials
        How many trials were used.
    """

    title = "Dependence over time in the trial"

    n_trials: int
    _course: pd.DataFrame
    _clusters: pd.DataFrame
    _n_variables: int

    @property
    def headline(self) -> str:
        return wording.headline(self._course, self._clusters, self.settings)

    @property
    def first_order(self) -> int | None:
        """The lowest order that has a significant span, or None."""
        return None if self._clusters.empty else int(self._clusters["order"].min())

    def to_frame(self) -> pd.DataFrame:
        """One row for each time and order.

        ================  ====================================================================
        local_difference  as `decompose` gives it for the trials at that time
        p_value           that of the cluster which holds this time, at this order or a lower
                          one, corrected over times, subsets and orders. It is 1 outside any
                          cluster, and NaN where there was no test
        cumulative        the sum of the local differences so far
        resolved          whether the trials are enough to estimate it
        n_rows            how many trials have that time
        ================  ====================================================================
        """
        return self._course.copy()

    def clusters(self) -> pd.DataFrame:
        """The significant spans, in order of time. No two overlap.

        Returns
        -------
        pandas.DataFrame
            Each shows dependence at `order` or below, somewhere from `start` to `stop`, which
            are both included. It has its `n_times`, `p_value` and `mean_local_difference`, and as
            `carriers` the members of the subsets that are significant by themselves. Spans of the
            first order also have `higher_order`, `p_beyond_pairs` and `higher_carriers`: what
            pairs, or with a target main effects, do not explain there.
        """
        return self._clusters.copy()

    def plot(self) -> "Figure":
        """Each order's local difference over time, with the significant spans shaded."""
        from infolevels.analyses.time_course.figure import plot_course

        return plot_course(
            self._course,
            self._clusters,
            unit=self.unit,
            time_name=self.settings["time"],
            titles=(self.headline, self.describe()),
        )

    def describe(self) -> str:
        """What was analysed, in a line."""
        size = counted(self._n_variables, "variable")
        subject = f"Dependence among {size}"
        if self.target is not None:
            subject = f"Information about {self.target!r} in {size}"
        if given := self._given():
            subject += f" given {given}"
        times = counted(len(self._course.index.unique("time")), "time")
        method = f"{counted(self.n_trials, 'trial')}, {self.settings['estimator_used']} estimator"
        return f"{subject} at {times} ({method})"

    def summary(self) -> Summary:
        grid = None if self._clusters.empty else wording.clusters_grid(self._clusters)
        return Summary(self.headline, [Section(self._caption(), grid)])

    def _entries(self) -> dict[str, Any]:
        clusters = self._clusters.copy()
        for column in ("carriers", "higher_carriers"):
            clusters[column] = [[str(name) for name in names] for names in clusters[column]]
        return {
            "first_order": self.first_order,
            "clusters": _records(clusters, "start", "stop"),
            "course": _records(self._course.reset_index(), "time"),
            "n_trials": self.n_trials,
            "n_variables": self._n_variables,
        }

    def _text(self) -> str:
        values = self._course["local_difference"].unstack("order")
        return values.to_string(float_format="{:z.4f}".format, max_rows=20)

    def _guide(self) -> list[str]:
        return wording.guide(self._course)

    def _details(self) -> list[Section]:
        caption = f"Local differences at each time, in {self.unit}"
        return [Section(caption, wording.course_grid(self._course))]


def _records(frame: pd.DataFrame, *times: str) -> list[dict[str, Any]]:
    """Times that are not numbers become text."""
    words = {name: str for name in times if frame[name].dtype.kind not in "iuf"}
    return plain_values(frame.astype(words)).to_dict("records")
