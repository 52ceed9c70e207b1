"""Seeded results stay as they were recorded, and result JSON loses no entry."""

import json

import pytest

import infolevels as il
from tests.pinned.calls import CALLS, RECORD, outcome

RECORDED = json.loads(RECORD.read_text("utf-8"))


def differences(now, then, tolerance, path=""):
    """New entries may be added. Which kernel did the counting is no part of a result."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - {"kernel"}:
            yield from differences(now.get(key, "absent"), then[key], tolerance, f"{path}/{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for place, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, tolerance, f"{path}/{place}")
    elif now != (pytest.approx(then, abs=tolerance) if isinstance(then, float) else then):
        yield f"{path}: {now!r}, and was {then!r}"


@pytest.mark.parametrize("name", CALLS)
def test_a_seeded_call_gives_what_it_gave(name):
    # Fitted models stop within a tolerance, at a point that differs between processors.
    assert not list(differences(outcome(name), RECORDED[name], tolerance=1e-6))


def test_every_public_function_is_pinned():
    functions = {name for name in il.__all__ if name[0].islower()} - {"neural"}
    assert functions == {name.partition(",")[0] for name in CALLS}
