"""A first look at the terms that refuted a smaller model, before all of a larger one is fitted."""

import math
from collections.abc import Sequence
from functools import partial

from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.order_tests.score_tests import TINY
from infolevels.inference.order_tests.search import LABEL, CellSearch, Term
from infolevels.inference.order_tests.terms import TermTests
from infolevels.inference.significance import SMALLEST_SHOWN

MAX_LEADS, LEADS_AT_ONCE = 32, 8
MOST_TESTS = 4  # An order has two, each with and without crossing by the strata.


def p_value_of_leads(model: LowerOrderModel, leads: Sequence[Term], share: float) -> float:
    """1, unless it is under `SMALLEST_SHOWN`. The leads' order has this `share` of the level.

    It allows for every term of that order, as the whole search does, so it adds no false alarms.
    """
    sample, tests = model.sample, TermTests(CellSearch(model))
    leads = [t for t in leads if {*t.members} <= {*model.possible_predictors(t.response)}]
    for start in range(0, min(len(leads), MAX_LEADS), LEADS_AT_ONCE):
        n_terms = len(sample.responses) * math.comb(
            len(sample.sources) - (not sample.has_target), len(leads[0].members)
        )
        level = SMALLEST_SHOWN * share / MOST_TESTS / n_terms
        some = leads[start : start + LEADS_AT_ONCE]
        least = min(model.for_each(LABEL, partial(tests.p_value, enough=level), some))
        if least < level:
            return max(TINY, SMALLEST_SHOWN * least / level)
    return 1.0
