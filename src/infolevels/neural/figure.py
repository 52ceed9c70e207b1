"""The figure of a training run."""

import pandas as pd
from matplotlib.figure import Figure

from infolevels.report.style import BLUE, GREY, new_figure


def plot_learning_curve(curve: pd.DataFrame) -> Figure:
    stages = list(curve.groupby("network", sort=False)) or [("no step was taken", curve)]
    size = (1 + 3.6 * len(stages), 3.8)
    figure = new_figure(size)
    axes = figure.subplots(1, len(stages), squeeze=False)
    for panel, (name, stage) in zip(axes[0], stages, strict=True):
        for rows, colour in (("fitting", GREY), ("stopping", BLUE)):
            panel.plot(
                stage["step"], stage[f"{rows}_gain"], ".-", color=colour, label=f"{rows} rows"
            )
        panel.axhline(0, color="black", linewidth=0.8)
        panel.set(xlabel="Step", title=name)
        panel.spines[["top", "right"]].set_visible(False)
    axes[0, 0].set_ylabel("Gain over the marginals (nats a variable)")
    axes[0, 0].legend(frameon=False, fontsize="small")
    return figure
