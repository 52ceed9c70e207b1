"""Where there is no time to score every row, leave out the models that add nothing.

So many rows favour the networks, and tell precisely whether another model is still of use.
"""

from dataclasses import replace

from infolevels.estimators.identities import first_order
from infolevels.neural.calibration import calibrate
from infolevels.neural.held_out import HeldOut
from infolevels.neural.networks import Networks

# A model stays if, at some order, it adds more than this share of the top order's gain.
TOLERANCE = 0.003


def without_idle_models(networks: Networks, stopping: HeldOut) -> Networks:
    """Judged at the lowest and highest orders and two between, the costliest model first."""
    data, start = stopping.data, networks.start
    first, top = first_order(data.has_target), data.n_sources
    orders = sorted({first, max(first, top // 8), max(first, top // 2), top})
    ratios = [stopping.log_ratios(networks, order) for order in orders]
    owners = [model for model in start.models for _ in range(model.n_predictions)]
    n_columns = ratios[0].shape[1] - (networks.gaps_only is not None)

    def gains(idle: list[object]) -> list[float]:
        used = [at for at in range(n_columns) if at >= len(owners) or owners[at] not in idle]
        cells, chosen = stopping.cells, [each[:, used] for each in ratios]
        return [
            float(calibrate(r, cells, proven=True).gains(r, cells.targets).sum()) for r in chosen
        ]

    idle: list[object] = []
    whole = gains(idle)
    for model in sorted(start.models, key=lambda model: -model.operations(top // 2)):
        losses = [a - b for a, b in zip(whole, gains([*idle, model]), strict=True)]
        if max(losses) <= TOLERANCE * whole[-1]:
            idle.append(model)
    start = replace(
        start,
        main_effects=tuple(model for model in start.main_effects if model not in idle),
        densities=tuple(model for model in start.densities if model not in idle),
    )
    return replace(networks, start=start)
