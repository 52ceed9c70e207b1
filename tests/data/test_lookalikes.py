"""Arrays that are not tables of samples."""

import numpy as np
import pandas as pd
import pytest

import infolevels as il

JOINT = np.array([[0.4, 0.1], [0.2, 0.3]])


@pytest.mark.parametrize(
    "probabilities",
    [
        [0.5, 0.25, 0.25],
        [0.33, 0.33, 0.33],
        JOINT,
        JOINT.astype(np.float32),
        JOINT / JOINT.sum(axis=0),
        JOINT / JOINT.sum(axis=1, keepdims=True),
        np.full((2, 2, 2), 1 / 8),
    ],
)
def test_probabilities_are_not_labels(probabilities):
    with pytest.raises(il.InputError, match=r"np\.argwhere\(p > 0\), weights=p\[p > 0\]"):
        il.entropy(probabilities, exact=True)


def test_nor_are_they_samples():
    with pytest.raises(il.InputError, match="looks like probabilities"):
        il.entropy(np.full(100, 0.01))


def test_nor_is_one_of_their_columns_a_target():
    with pytest.raises(il.InputError, match="looks like probabilities"):
        il.mutual_information(JOINT, 1, exact=True)


def test_the_advice_gives_the_closed_form():
    found = il.total_correlation(np.argwhere(JOINT > 0), weights=JOINT[JOINT > 0], exact=True)
    independent = np.outer(JOINT.sum(axis=1), JOINT.sum(axis=0))
    assert found == pytest.approx(np.sum(JOINT * np.log(JOINT / independent)))


def test_a_column_of_probabilities_is_not_a_variable():
    outcomes = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "p": JOINT.ravel()})
    with pytest.raises(il.InputError, match="weights='p'"):
        il.total_correlation(outcomes, exact=True)
    assert il.entropy(outcomes, exact=True, discrete="p", unit="bits") == pytest.approx(2)


def test_a_covariance_matrix_is_not_an_exact_distribution():
    with pytest.raises(il.InputError, match=r"infolevels\.Covariance"):
        il.total_correlation([[1, 0.6], [0.6, 1]], exact=True)


def test_indicators_and_shares_of_a_whole_are_samples():
    assert il.entropy(np.eye(4), exact=True, unit="bits") == pytest.approx(2)
    assert il.entropy([1, 0], exact=True, unit="bits") == pytest.approx(1)
    shares = np.tile([[0.25, 0.75], [0.5, 0.5]], (50, 1))
    assert il.entropy(shares, estimator="plugin", null="permute", unit="bits") == pytest.approx(1)
