import numpy as np
from numpy.testing import assert_allclose

import infolevels as il


def test_the_figure_shows_the_profile():
    profile = il.decompose(il.datasets.full_adder(), exact=True, n_resamples=0)
    bars, shares, balance, _ = profile.plot().axes
    heights = [bar.get_height() for bar in bars.patches]
    assert_allclose(heights, profile.to_frame()["local_difference"])
    assert_allclose(shares.images[0].get_array(), profile.by_variable())
    assert_allclose(balance.lines[0].get_ydata(), profile.to_frame()["o_information"].loc[3:])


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


def test_the_figure_leads_with_the_answer_and_shows_the_evidence():
    profile = il.decompose(il.datasets.full_adder(n_rows=500, noise=0.1, rng=0), rng=0)
    figure, frame = profile.plot(), profile.to_frame()
    assert figure.get_suptitle().replace("\n", " ") == profile.headline
    drawn = dict(zip(*figure.axes[0].get_legend_handles_labels()[::-1], strict=True))
    assert_allclose(np.array(drawn["95% interval"].get_segments())[..., 1], frame[["low", "high"]])
    pairs = np.array(drawn["from pairs alone"].get_segments())[:, 0, 1]
    assert_allclose(pairs, frame["pairwise_expected"].loc[3:])
    assert drawn["beyond pairs"].get_xdata() == profile.higher_order


def test_the_figure_shows_the_excess_with_its_carriers_first():
    profile = il.decompose(
        il.datasets.full_adder(n_rows=500, noise=0.1, n_unrelated=2, rng=0), rng=0
    )
    axes = profile.plot().axes[1]
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert tuple(names[: len(profile.carriers)]) == profile.carriers
    assert_allclose([bar.get_width() for bar in axes.patches], profile.excess_by_variable()[names])
