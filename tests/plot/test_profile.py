import numpy as np
from numpy.testing import assert_allclose

import infolevels as il


def test_the_figure_shows_the_profile():
    profile = il.decompose(il.datasets.full_adder(), exact=True)
    bars, shares, _ = profile.plot().axes
    heights = [bar.get_height() for bar in bars.patches]
    assert_allclose(heights, profile.to_frame()["local_difference"])
    assert_allclose(shares.images[0].get_array(), profile.by_variable())


def test_many_variables_show_the_leading_ones():
    table = np.random.default_rng(0).integers(2, size=(3000, 50))
    table[:, 47] = table[:, 31]
    shares = il.decompose(table, max_order=2).plot().axes[1]
    labels = [label.get_text() for label in shares.get_yticklabels()]
    assert len(labels) == 20
    assert {"31", "47"} < set(labels)


def test_nothing_resolved_draws_no_bar():
    figure = il.decompose(il.datasets.parity(3)).plot()
    figure.canvas.draw()
    assert not figure.axes[0].containers
