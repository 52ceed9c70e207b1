"""However a table was saved, it gives the clean file's result."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import infolevels as il
from tests.io.forms import random_form, saved

pytestmark = pytest.mark.filterwarnings("ignore:Skipped the footnote")

rng = np.random.default_rng(0)
ELEMENTS = np.arange(36)
TABLES = {
    "bits": pd.DataFrame(rng.integers(2, size=(40, 5)), columns=list("vwxyz")),
    "pair": pd.DataFrame(rng.normal(size=(40, 2)).round(3), columns=["x", "y"]),
    "words": pd.DataFrame(rng.choice(["yes", "no", "sí"], (40, 3)), columns=["q1", "q2", "q3"]),
    "mixed": pd.DataFrame(
        {
            "größe": rng.integers(3, size=40),
            "dose": rng.choice([0, 0.5, 1.5, np.nan], 40),
            "drug": rng.choice(["None", "café au lait", "tea"], 40),
            "weight (kg)": rng.normal(70, 9, 40).round(1),
        }
    ),
}
LEVELS = {
    "ranks": pd.DataFrame(
        {
            "species": [f"espèce {i}" for i in ELEMENTS],
            "order": [f"O{i // 12}" for i in ELEMENTS],
            "genus": [f"G{i // 3}" for i in ELEMENTS],
        }
    ),
    "numbers": pd.DataFrame({"node": ELEMENTS + 100, "top": ELEMENTS // 9, "sub": ELEMENTS // 3}),
    "flat": pd.DataFrame({"gene": [f"g{i}" for i in ELEMENTS], "module": ELEMENTS % 5}),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_data_table(name, read):
    rng = np.random.default_rng(0)
    for i in range(30):
        form = random_form(rng) | ({"encoding": "utf-8", "gzip": False} if i % 2 else {})
        table = read(saved(TABLES[name], form))
        assert_frame_equal(table, TABLES[name], check_dtype=False, obj=str(list(form.values())))


@pytest.mark.parametrize("name", LEVELS)
def test_a_level_table(name):
    rng, table = np.random.default_rng(0), LEVELS[name]
    expected = il.Hierarchy.from_labels(table.set_index(table.columns[0]))
    for _ in range(30):
        form = random_form(rng)
        assert il.read_hierarchy(io.BytesIO(saved(table, form))) == expected, form
