"""The Gaussian and copula estimators with a target of labels, or of several columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import infolevels as il
from benchmarks import known
from benchmarks.experiments import responses, true_information
from infolevels._kernels.class_losses import ROWS_AT_ONCE
from infolevels.estimators import class_conditional
from infolevels.estimators.class_model import RIDGE, ClassModel

pytestmark = pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")
ESTIMATORS = ["gaussian", "copula"]


def information(values, classes, estimator="gaussian", **options):
    return il.mutual_information(values, classes, estimator=estimator, rng=0, **options)


def refitted_information(values, classes, is_shared):
    """With SciPy's Student densities, fitted afresh without each row."""
    n_rows, n_columns = values.shape
    priors = np.bincount(classes) / n_rows

    def loss(row, kept):
        parts = [values[kept & (classes == c)] for c in range(len(priors))]
        scatters = [(len(p) - 1) * np.atleast_2d(np.cov(p.T)) for p in parts]
        scores = []
        for part, own in zip(parts, scatters, strict=True):
            freedom = (kept.sum() - len(parts) if is_shared else len(part) - 1) - n_columns + 1
            scatter = (sum(scatters) if is_shared else own) + RIDGE * np.eye(n_columns)
            shape = scatter * (1 + 1 / len(part)) / freedom
            scores.append(stats.multivariate_t.logpdf(values[row], part.mean(0), shape, freedom))
        posterior = special.softmax(scores + np.log(priors))[classes[row]]
        return -np.log(posterior + (priors[classes[row]] - posterior) / n_rows)

    rows = np.arange(n_rows)
    losses = [loss(row, kept) for row in rows for kept in (rows >= 0, rows != row)]
    return special.entr(priors).sum() - np.mean(losses)


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize(("largest", "spread"), [(14, 1), (14, 30), (ROWS_AT_ONCE, 1)])
def test_the_closed_form_equals_refitting_without_each_row(is_shared, largest, spread):
    rng = np.random.default_rng(0)
    classes = rng.permutation(np.repeat([0, 1, 2], [7, 9, largest]))
    values = spread * rng.normal(size=(3, 3))[classes] + rng.normal(size=(len(classes), 3))
    model = ClassModel(values.T, classes, np.ones(len(classes)), is_shared=is_shared)
    expected = [refitted_information(values[:, [2, 0, 1][:k]], classes, is_shared) for k in (1, 3)]
    found = model.informations(np.array([[2, 0, 1]]), of_prefixes=True)[0, [0, 2]]
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("most_columns", [0, 4])
@pytest.mark.parametrize("missing", [0, 0.05])
def test_a_scan_scores_each_subset_by_its_own_information(most_columns, missing, monkeypatch):
    monkeypatch.setattr(class_conditional, "MAX_COLUMNS_AT_ONCE", most_columns)
    rng = np.random.default_rng(0)
    classes = rng.choice([*"abc"], 300)
    values = rng.normal(size=(300, 4)) + (classes == "a")[:, None] * np.arange(4) / 2
    values = known.with_gaps(rng, values, missing)
    options = {"estimator": "gaussian", "null": "permute", "n_resamples": 0}
    hits = il.scan(values, order=2, target=classes, **options).to_frame()
    assert len(hits) == 6
    for variables, score in zip(hits["variables"], hits["score"], strict=True):
        rows = ~np.isnan(pair := values[:, list(variables)]).any(axis=1)
        expected = il.mutual_information(pair[rows], classes[rows], **options)
        assert score == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("n_classes", "n_cells", "unlike"), [(3, 1, 0), (2, 3, 0.4), (8, 6, 0)])
def test_the_mean_estimate_is_near_the_truth(estimator, n_classes, n_cells, unlike):
    rng = np.random.default_rng(1)
    means = np.linspace(-2, 2, n_classes)[:, None] * rng.choice([-0.5, 1], (n_classes, n_cells))
    roots = np.eye(n_cells) + unlike * rng.normal(size=(n_classes, n_cells, n_cells))
    found = [information(*responses(rng, means, roots, 100), estimator) for _ in range(12)]
    assert np.mean(found) == pytest.approx(true_information(means, roots, 5000), rel=0.04)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("n_classes", [8, 40])
def test_the_numbering_changes_nothing_and_the_entropy_is_a_ceiling(estimator, n_classes):
    rng = np.random.default_rng(2)
    roots = np.tile(np.eye(4), (n_classes, 1, 1))
    values, classes = responses(rng, 30 * rng.normal(size=(n_classes, 4)), roots, 10)
    spellings = rng.permutation(n_classes)[classes], pd.Categorical(classes), classes.astype(str)
    found = information(values, classes, estimator)
    assert [information(values, each, estimator) for each in spellings] == [found] * 3
    assert 0.95 * np.log(n_classes) < found <= np.log(n_classes)


def test_a_code_in_the_correlations_starts_at_order_2():
    rng = np.random.default_rng(3)
    classes, (x, noise) = rng.integers(2, size=400), rng.normal(size=(2, 400))
    values = np.transpose([x, 0.8 * (2 * classes - 1) * x + 0.6 * noise])
    profile = il.decompose(values, target=classes, estimator="gaussian", rng=0)
    assert (profile.first_order, profile.code) == (2, "synergistic")
    assert profile.to_frame()["cumulative"][2] == pytest.approx(information(values, classes))


def test_sampled_chains_weights_and_gaps_agree_with_plain_rows():
    rng = np.random.default_rng(4)
    values, classes = responses(rng, rng.normal(size=(3, 3)), np.tile(np.eye(3), (3, 1, 1)), 30)

    def differences(table, target, **options):
        profile = il.decompose(table, target=target, estimator="gaussian", n_resamples=0, **options)
        return profile.to_frame()["cumulative"]

    whole = differences(values, classes)
    assert differences(values, classes, exhaustive=False, rng=0)[3] == pytest.approx(whole[3])
    counts = rng.integers(1, 3, 90)
    repeated = differences(values.repeat(counts, axis=0), classes.repeat(counts))
    np.testing.assert_allclose(differences(values, classes, weights=counts), repeated, atol=1e-6)
    values[::9, 0] = np.nan
    np.testing.assert_allclose(differences(values, classes), whole, rtol=0.15)


def test_a_cell_that_is_silent_in_one_class_and_a_class_of_one_row_do_no_harm():
    rng = np.random.default_rng(5)
    classes = np.append(np.repeat([0, 1], 150), 2)
    counts = rng.poisson(np.array([[0, 2], [6, 2], [1, 1]])[classes])
    counts[0, 0] = 1
    assert 0.55 < information(counts, classes) < 0.72
    assert 0.6 < information(counts[:-1], classes[:-1]) <= np.log(2)


def test_a_categorical_is_classes_though_its_numbers_look_like_counts():
    rng = np.random.default_rng(9)
    classes = rng.poisson(3, 2000)
    options = {"data": rng.normal(size=2000), "estimator": "gaussian", "n_resamples": 0}
    treatments = [
        il.decompose(target=t, **options).treatments for t in (pd.Categorical(classes), classes)
    ]
    assert [each["target"] for each in treatments] == ["classes", "Gaussian"]


def test_a_named_quantity_is_not_taken_for_classes():
    rng = np.random.default_rng(6)
    table = pd.DataFrame({"dose": rng.integers(6, size=300)})
    table["x"] = table["dose"] + rng.normal(size=300)
    by_correlation = -np.log(1 - table.corr().iloc[0, 1] ** 2) / 2
    assert information(table, "dose", continuous="dose") == pytest.approx(by_correlation, abs=0.01)
    with pytest.warns(il.ResultWarning, match="6 values are taken as classes"):
        information(table, "dose")


def test_a_target_of_several_columns_has_the_information_of_their_covariance():
    rng = np.random.default_rng(7)
    table = pd.DataFrame(
        rng.normal(size=(2000, 5)) @ (np.eye(5) + rng.random((5, 5))), columns=[*"abcyz"]
    )
    halves = [np.linalg.slogdet(table[[*own]].cov())[1] / 2 for own in ("abc", "yz", "abcyz")]
    expected = halves[0] + halves[1] - halves[2]
    assert information(table, ["y", "z"], exact=True) == pytest.approx(expected)
    by_frame = information(table[[*"abc"]], table[["y", "z"]], "copula")
    assert by_frame == pytest.approx(expected, rel=0.05)
    binned = il.decompose(table, target=["y", "z"], max_order=1, n_resamples=0)
    assert 0.05 < binned.to_frame()["local_difference"][1] < expected


def test_surrogates_move_a_target_s_columns_together():
    rng = np.random.default_rng(8)
    target = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 2))
    sources = rng.normal(size=(200, 2))
    assert information(sources, target, n_resamples=39).p_value > 0.1
    sources[:, 0] += 5 * (target[:, 0] - target[:, 1])
    assert information(sources, target, n_resamples=39).p_value == 0.025


@pytest.mark.parametrize("by_subject", [False, True])
def test_classes_in_long_blocks_tell_nothing_of_slow_noise(by_subject):
    rng, found = np.random.default_rng(10), []
    classes, groups = np.arange(400) // 100, np.arange(400) // 25 if by_subject else None
    for _ in range(10):
        values = known.autoregressive(rng, (400, 8), 0.8)
        if by_subject:
            values = rng.normal(size=(16, 8))[groups] + rng.normal(size=(400, 8))
        found.append(
            [information(values, classes, groups=groups, n_resamples=n) for n in (None, 0)]
        )
    corrected, raw = np.mean(found, axis=0)
    assert abs(corrected) < raw / 4


@pytest.mark.parametrize("step", [1, 10])
def test_many_directions_are_classes_but_ages_are_a_quantity(step):
    rng, angles = np.random.default_rng(11), np.repeat(np.arange(36), 20)
    values = 3 * np.transpose([np.cos(angles * np.pi / 18), np.sin(angles * np.pi / 18)])
    values += rng.normal(size=values.shape)
    assert information(values, 101 + step * angles) == information(values, angles.astype(str))
    with pytest.warns(il.ResultWarning, match="taken as a quantity"):
        information(angles / 30 + rng.normal(size=720), 20 + step * angles)


def test_the_parts_of_a_target_can_be_whole_numbers():
    rng = np.random.default_rng(12)
    places = rng.normal(size=(1000, 2))
    cells = places + rng.normal(size=(1000, 2))
    pixels, coarse = (pd.DataFrame((k * places).round(), columns=["x", "y"]) for k in (100, 3))
    assert information(cells, pixels) == pytest.approx(information(cells, places), abs=0.001)
    assert information(cells, coarse, continuous=["x", "y"]) == pytest.approx(np.log(2), abs=0.06)
