"""Targets of many classes or of several columns, and trials whose names hold several numbers."""

import numpy as np
import pandas as pd
import pytest

import infolevels as il


def course(cell, target, trials=None, **options):
    """Of one cell, by [trial, time], beside a cell of noise."""
    n_trials, n_times = cell.shape
    noise = np.random.default_rng(1).integers(2, size=cell.size)
    table = pd.DataFrame({"a": cell.ravel(), "b": noise})
    groups = np.repeat(np.arange(n_trials) if trials is None else trials, n_times)
    target = np.repeat(target, n_times, axis=0)
    return il.time_course(table, target=target, groups=groups, max_order=1, rng=0, **options)


@pytest.mark.parametrize("n_images", [40, 90])
def test_any_of_many_numbered_images_can_carry_the_information(n_images):
    rng = np.random.default_rng(0)
    images = np.tile(rng.permutation(n_images), 12)
    rates = np.where(np.isin(images, images[n_images - 4 : n_images]), 0.95, 0.05)
    found = course(rng.random((len(images), 3)) < rates[:, None], images)
    assert found.clusters()[["start", "stop"]].to_numpy().tolist() == [[0, 2]]


def test_a_cell_tuned_to_a_product_of_the_target_s_columns_is_found():
    places = np.random.default_rng(2).normal(size=(200, 2))
    assert course(np.tile(places.prod(axis=1) > 0, (3, 1)).T, places).first_order == 1


def test_names_with_several_numbers_keep_the_file_s_order():
    rng, numbers = np.random.default_rng(3), np.arange(80)
    cell = (2 * (numbers % 2) + numbers / 20)[:, None] + rng.normal(size=(80, 3))
    names = np.array([f"stim{number % 2}_rep{number // 2}" for number in numbers])
    by_name, by_number = (course(cell, numbers % 2, t, drift=True) for t in (names, numbers))
    assert by_name.first_order == 1
    pd.testing.assert_frame_equal(by_name.to_frame(), by_number.to_frame())
