from collections import Counter

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

import infolevels as il
from infolevels.hierarchies.compare import alluvial
from infolevels.report.tree_drawing import Drawing
from tests.trees import chain, dendrogram


def links(figure):
    return figure.axes[2].collections[0]


@pytest.mark.parametrize("align", ["depth", "size"])
def test_equal_trees_in_another_order_have_level_links(align):
    tree = dendrogram(30, np.random.default_rng(0))
    result = il.compare(tree, tree.reroot(3).reroot(tree.members(1)), align=align)
    figure = result.plot()
    assert all(start[1] == end[1] for start, end in links(figure).get_segments())
    assert_allclose([bar.get_height() for bar in figure.axes[0].patches], result.by_level())


def test_a_large_figure_stays_small_and_shows_the_stray_element():
    labels = np.arange(10_000)[:, None] // [1000, 100, 5]
    moved = labels.copy()
    moved[17] = labels[-1]
    figure = il.compare(*map(il.Hierarchy.from_labels, (labels, moved))).plot_tanglegram()
    assert len(links(figure).get_segments()) <= 330
    start, end = links(figure).get_segments()[-1]
    assert abs(start[1] - end[1]) > 1000


def test_turning_a_tree_keeps_each_clade_together():
    tree = il.random_hierarchy(60, rng=1)
    drawing = Drawing.of(tree.tree, "depth", np.random.default_rng(0).random(60))
    rows = drawing.element_rows()
    for node in range(tree.n_nodes):
        members = tree.members(node)
        assert_allclose(np.sort(rows[members]), drawing.top[node] + 0.5 + np.arange(len(members)))


@pytest.mark.parametrize("tree", [[1], [1, 2, 3], [[1], [2]], chain(1100)], ids=range(4))
@pytest.mark.parametrize("align", ["depth", "size"])
def test_extreme_shapes_can_be_drawn(tree, align):
    """The chain is deeper than Python's limit on recursion."""
    two, many = il.compare(tree, tree, align=align), il.ensemble([tree, tree], align=align)
    for figure in (two.plot_tanglegram(), many.plot(subtrees=False)):
        figure.canvas.draw()
        assert len(figure.axes[1].collections[1].get_paths())
    for figure in (two.plot_alluvial(), many.plot()):
        figure.canvas.draw()
        assert len(figure.axes[0].collections[-1].get_paths())


def texts(axes):
    return {text.get_text() for text in axes.texts}


def test_an_alluvial_diagram_names_what_split_and_merged_among_many_groups():
    before = pd.Series(np.arange(8000) // 40).map("type {}".format)
    after = before.replace("type 151", "type 150")
    after[7000:7020] = "new"
    axes = il.compare(before, after).plot().axes[0]
    named = {"type 150, n=80", "type 151, n=40", "type 175, n=40", "type 175, n=20", "new, n=20"}
    assert named <= texts(axes) and len(axes.texts) <= 64
    colours = Counter(map(to_hex, axes.collections[0].get_facecolors()))
    assert colours[alluvial.COLOURS["split"]] == colours[alluvial.COLOURS["merged"]] == 2


def test_the_matrix_outlines_the_paired_levels():
    table = pd.DataFrame({"order": np.arange(24) // 12, "genus": np.arange(24) // 3})
    axes = (
        il.compare(table["genus"], il.Hierarchy.from_labels(table)).plot_level_agreement().axes[0]
    )
    assert [label.get_text() for label in axes.get_xticklabels()] == ["order", "genus"]
    assert [patch.get_xy() for patch in axes.patches] == [(0.5, -0.5)]


def test_the_consensus_has_its_supports_and_the_map_its_runs(tmp_path):
    trees = []
    for name, text in {"one": 3 * "((a,b),(c,d));", "two": "((a,b),(c,d));((a,c),(b,d));"}.items():
        (tmp_path / name).write_text(text)
        trees += il.read_hierarchies(tmp_path / name)
    group = il.ensemble(trees)
    assert texts(group.plot_consensus().axes[0]) == {*"abcd", "80"}
    legend = group.plot_map().axes[0].get_legend()
    assert texts(legend) == {"one", "two", "centre"}
