"""Scans by the scores that describe a group by itself."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import infolevels as il
from benchmarks import known
from infolevels._core import forecast, workload
from infolevels.estimators import budgets
from infolevels.estimators.counting import packed, screen
from tests.reference.orders import GaussianReference, Reference, connected_information
from tests.tables import dependent_table, with_gaps

SUMS = ["total-correlation", "dual-total-correlation", "s-information", "o-information"]
SCORES = ["gain", "information", *SUMS, "redundancy", "synergy"]


def scan(table, **options):
    is_counted = options.get("estimator", "auto") == "auto"
    return il.scan(table, **{"score": "connected" if is_counted else "auto"} | options)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def naive_score(reference, score, group, target):
    columns = (*group, *target)

    def h(subset):
        return reference.entropy(tuple(subset), complete_on=columns)

    joint, alone = h(columns), [h([i]) for i in columns]
    without = [h(j for j in columns if j != i) for i in columns]
    if score == "gain" and target:
        return min(reference.conditional_mi(i, *target, set(group) - {i}) for i in group)
    total, dual = sum(alone) - joint, sum(without) - (len(columns) - 1) * joint
    return {
        "gain": min(np.add(alone, without)) - joint,
        "information": alone[-1] + without[-1] - joint,
        "total-correlation": total,
        "dual-total-correlation": dual,
        "s-information": total + dual,
    }.get(score, total - dual)


def check_ranking(hits, expected, score):
    rank = {"synergy": np.negative, "o-information": abs}.get(score, float)
    frame = hits.to_frame()
    assert_allclose(frame["score"], [expected[group] for group in frame["variables"]], atol=1e-8)
    best = sorted(map(rank, expected.values()), reverse=True)[: len(frame)]
    assert_allclose(frame["score"].map(rank), best, atol=1e-8)


@pytest.fixture(params=["bitmaps", "tables", "gaps"])
def table(request, rng, monkeypatch):
    monkeypatch.setattr(workload.Workload, "chunk_size", lambda self: 3)
    if request.param == "bitmaps":
        monkeypatch.setattr(screen, "MIN_SAVED_SECONDS", -np.inf)
    else:
        monkeypatch.setattr(screen, "MIN_SAVED_SECONDS", np.inf)
    table = dependent_table(rng, 300, [2, 3, 2, 2, 3, 2, 2])
    table[:, :-1] = table[:, [3, 1, 0, 5, 4, 2]]
    gappy = with_gaps(rng, table[:, :-1], 0.05 * (request.param == "gaps"))
    return np.column_stack([gappy, table[:, -1]])


@pytest.mark.parametrize("options", [{}, {"weights": 1 + np.arange(600) % 3}, {"null": "shift"}])
def test_surrogates_that_share_counts_are_those_that_do_not(monkeypatch, rng, options):
    monkeypatch.setattr(screen, "MIN_SAVED_SECONDS", -np.inf)
    table, found = dependent_table(rng, 600, [3, 2, 3, 2, 3, 3]), []
    for most_bytes in (0, 2**20):
        monkeypatch.setattr(packed, "MAX_POOLED_BYTES", most_bytes)
        found.append(scan(table, target=0, n_resamples=9, rng=0, **options).to_dict())
    assert found[0] == found[1]


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("target", [(), (6,)])
def test_scores_match_their_definitions(table, score, target):
    if score == "information" and not target:
        with pytest.raises(il.InputError, match="about a target"):
            scan(table, score=score)
        return
    reference = Reference(table.tolist(), estimator="tapered")
    groups = combinations(range(7 - len(target)), 3)
    expected = {group: naive_score(reference, score, group, target) for group in groups}
    hits = scan(
        table,
        target=6 if target else None,
        score=score,
        top=99 if None in table else 6,
        n_resamples=0,
    )
    check_ranking(hits, expected, score)


@pytest.mark.parametrize(("order", "target"), [(2, ()), (3, ()), (4, ()), (1, (6,)), (2, (6,))])
def test_pruning_loses_no_group(table, order, target):
    options = {"order": order, "target": 6 if target else None, "n_resamples": 0}
    few, every = (scan(table, top=top, **options).to_frame() for top in (3, 100))
    chosen = every.eval("score * n_rows").nlargest(3).index.sort_values()
    assert_frame_equal(few, every.loc[chosen].set_axis(few.index))
    best = scan(table, top=2, estimator="plugin", **options).to_frame()
    expected = [connected_information(table[:, [*group, *target]]) for group in best["variables"]]
    assert_allclose(best["score"], expected, atol=1e-4)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_gaussian_scores(rng, score, gaps):
    table = rng.normal(size=(80, 6)) @ rng.normal(size=(6, 6))
    table[:, :5] = known.with_gaps(rng, table[:, :5], gaps)
    for target in [(5,)] if score == "information" else [(), (5,)]:
        groups, reference = combinations(range(6 - len(target)), 3), GaussianReference(table)
        expected = {group: naive_score(reference, score, group, target) for group in groups}
        options = {
            "estimator": "gaussian",
            "score": score,
            "top": 99 if gaps else 5,
            "n_resamples": 0,
        }
        check_ranking(scan(table, target=5 if target else None, **options), expected, score)


def test_a_gaussian_scan_says_what_it_tests(rng):
    table = rng.normal(size=(500, 8))
    table[:, 6] += 2 * (table[:, 1] + table[:, 3])
    hits = scan(table, estimator="copula", rng=0)
    variables, score, p_value, *_ = hits.to_frame().loc[1]
    assert (variables, score < -0.3, p_value) == ((1, 3, 6), True, 0.005)
    assert "only be tested against independence" in hits.notes[0]


def test_strong_pairs_do_not_fill_the_list(rng):
    table = known.with_xor(rng, known.markov_chain(rng, (2000, 8), 2).repeat(2, axis=1), 0.35)
    hits = scan(table, rng=0)
    assert hits.headline.startswith("One group stands out: 16, 17, 18")
    assert hits.to_frame().loc[1, "score"] > hits.threshold


def test_many_states_do_not_win_by_their_size(rng):
    table = known.with_xor(rng, rng.integers(9, size=(3000, 5)), 0.35)
    corrected, plain = (scan(table, estimator=e, n_resamples=0) for e in ("auto", "plugin"))
    assert corrected.to_frame().loc[1, "variables"] == (5, 6, 7) != plain.to_frame().iloc[0, 0]
    assert abs(corrected.to_frame()["score"].iloc[1:].mean()) < 0.01


def test_a_nearly_empty_column_hides_nothing(rng):
    table = known.with_xor(rng, rng.integers(2, size=(3000, 4)), 0.35).astype(float)
    table[np.arange(3000) % 100 > 0, 0] = np.nan
    assert scan(table, rng=0).headline.startswith("One group stands out: 4, 5, 6")


def test_groups_too_sparse_to_score_are_left_out(rng):
    hits = scan(known.with_xor(rng, rng.integers(30, size=(500, 3)), 0), n_resamples=0)
    assert hits.to_frame().loc[1, "variables"] == (3, 4, 5)
    assert "left out, such as 0, 1, 2" in hits.notes[0]
    assert "cannot tell" in scan(rng.integers(30, size=(500, 3))).headline


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: known.markov_chain(rng, (1000, 6), 3),
        lambda rng: known.switching(rng, (1500, 6), 0.05),
        lambda rng: known.held(rng, known.markov_chain(rng, (1500, 6), 2), 0.1),
        lambda rng: (
            (rng.integers(8, size=(500, 6)) * (rng.random((500, 6)) < [1, *[0.1] * 5])).cumsum(1)
            % 8
        ),
    ],
    ids=["chain", "series", "chain in time", "sticky chain of many states"],
)
def test_lower_orders_are_rarely_called(rng, draw):
    least = [
        scan(draw(rng), n_resamples=39, rng=rng).to_frame()["p_value"].min() for _ in range(20)
    ]
    assert np.sum(np.array(least) < 0.05) <= 2


@pytest.mark.parametrize("search", ["beam", "anneal"])
def test_heuristic_searches_follow_a_lead_and_say_so(rng, search):
    table = rng.integers(2, size=(3000, 40))
    target = table[:, [3, 11, 17, 25, 38]].sum(axis=1) + rng.logistic(size=3000) / 2 > 2.5
    options = {"order": 5, "score": "information", "rng": 0, "n_resamples": 0}
    hits = scan(table, target=target, search=search, **options)
    assert hits.to_frame().loc[1, "variables"] == (3, 11, 17, 25, 38)
    assert hits.describe().startswith("Not exhaustive")


def test_annealing_lists_as_many_different_groups_as_were_asked_for(rng):
    table = dependent_table(rng, 300, [2] * 4)
    found, every = (
        scan(table, top=3, search=s, n_resamples=0, rng=0) for s in ("anneal", "exhaustive")
    )
    assert_frame_equal(found.to_frame(), every.to_frame())


def test_the_gain_says_that_pairs_can_make_it_significant(rng):
    chain = np.cumsum(rng.random((1000, 3)) < [0.5, 0.2, 0.2], axis=1) % 2
    hits = scan(chain, score="gain", rng=0)
    assert hits.to_frame().loc[1, "p_value"] < 0.05
    assert "pairs alone can make a group significant" in hits.notes[0]


def test_a_best_score_of_0_is_a_finding_of_nothing(rng):
    table = rng.integers(2, size=(2000, 2))[:, [0, 1, 0]]
    hits = scan(table, rng=0)
    assert hits.headline.startswith("No group stands out")
    assert str(hits.to_frame().loc[1, "score"]) == "0.0"


def test_with_two_trials_a_scan_cannot_tell(rng):
    table = rng.integers(2, size=(400, 1)).repeat(2, axis=1)
    hits = scan(table, order=2, groups=np.arange(400) // 200, null="trials", rng=0)
    assert hits.headline.startswith("The data cannot tell")
    assert any("very few trials" in note for note in hits.notes)


def test_an_exact_gaussian_needs_no_number_of_rows(rng):
    table = rng.normal(size=(6, 3))
    hits = scan(table, estimator="gaussian", exact=True, score="total-correlation")
    expected = -np.linalg.slogdet(np.corrcoef(table.T))[1] / 2
    assert hits.to_frame().loc[1, "score"] == pytest.approx(expected)


def test_results_are_identical_for_any_n_jobs(rng, monkeypatch):
    monkeypatch.setattr(workload, "TYPICAL_CHUNK_SECONDS", 1e-4)
    table = dependent_table(rng, 500, [3] * 20)
    one, two = (scan(table, rng=0, n_resamples=9, n_jobs=n).to_frame() for n in (1, 3))
    assert_frame_equal(one, two, check_exact=True)


def test_a_long_scan_says_so_first_and_tests_without_surrogates(rng, monkeypatch, capsys):
    monkeypatch.setattr(forecast, "LONG_SECONDS", 0)
    monkeypatch.setattr(budgets, "SCAN_TEST", 0)
    hits = scan(known.with_xor(rng, rng.integers(2, size=(500, 7)), 0))
    assert "Searching 120 groups of 3: expect roughly" in capsys.readouterr().err
    assert "G-tests alone" in hits.notes[0]
    assert 0 < hits.to_frame().loc[1, "p_value"] < 1e-100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 1}, "at least 2"),
        ({"order": 61}, "60 can be used"),
        ({"order": 13}, 'search="beam"'),
        ({"order": 30, "search": "beam"}, "too many patterns"),
        ({"top": 0}, "top must be"),
        ({"score": "synergi"}, "Did you mean 'synergy'"),
        ({"score": "synergy", "order": 2}, "always 0"),
        ({"score": "connected", "estimator": "gaussian"}, "no connected information"),
        ({"estimator": "nsb"}, "not scored by the nsb"),
    ],
)
def test_bad_requests(rng, options, message):
    with pytest.raises(il.InputError, match=message):
        scan(rng.integers(2, size=(100, 60)), **options)


@pytest.mark.parametrize("score", ["connected", "information", "total-correlation"])
def test_given_a_covariate_a_score_is_the_mean_over_its_strata(rng, score):
    table, strata = dependent_table(rng, 900, [2, 3, 2, 2]), np.arange(900) < 300
    options = {"order": 2, "target": 3, "score": score, "n_resamples": 0}
    given, *parts = (
        scan(rows, given=covariate, **options).to_frame().set_index("variables")["score"]
        for rows, covariate in ((table, strata), (table[:300], None), (table[300:], None))
    )
    assert_allclose(given, (parts[0] / 3 + parts[1] * 2 / 3)[given.index], atol=1e-4)


@pytest.mark.parametrize("score", ["connected", "gain", "o-information"])
def test_a_covariate_explains_its_effects_and_hides_no_group(rng, score):
    cause = rng.integers(4, size=3000)
    effects = (
        rng.random((3000, 3))
        < 0.1 + 0.8 * np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])[cause]
    )
    table = known.with_xor(rng, effects, 0.3)
    pooled = scan(table, score=score, n_resamples=0).to_frame()
    given = scan(table, score=score, given=cause, n_resamples=39, rng=0).to_frame()
    assert pooled.loc[1, "variables"] == (0, 1, 2)
    assert given.query("p_value < 0.05")["variables"].tolist() == [(3, 4, 5)]
