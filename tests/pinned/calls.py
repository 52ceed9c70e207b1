"""A seeded call of everything public, and its result as plain values.

`python -m tests.pinned.calls NAME...` records those results again. Do that only for a call whose
statistics you meant to change, and say so in the changelog.
"""

import io
import json
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import known

RECORD = Path(__file__).with_name("results.json")


def _tables():
    rng = np.random.default_rng(0)
    bits = known.with_xor(rng, known.markov_chain(rng, (600, 3), 2), 0.1)
    trits = known.markov_chain(rng, (900, 4), 3)
    reals = rng.normal(size=(400, 4)) + rng.normal(size=(400, 1))
    return {
        "bits": bits,
        "trits": trits,
        "reals": reals,
        "gaps": known.with_gaps(rng, trits, 0.1),
        "real gaps": known.with_gaps(rng, reals, 0.1),
        "series": known.held(rng, known.with_xor(rng, rng.integers(2, size=(1500, 2)), 0.1), 0.3),
        "wide": known.with_xor(rng, rng.integers(2, size=(500, 21)), 0.05),
    }


TABLES = _tables()
BITS, TRITS, REALS, SERIES = (TABLES[name] for name in ("bits", "trits", "reals", "series"))
_SLOW_BITS = known.held(np.random.default_rng(0), BITS, 0.5)
TRIALS = np.arange(1500) // 50
PATTERNS, REPEATS = np.unique(BITS, axis=0, return_counts=True)
TREES = [il.random_hierarchy(30, rng=seed) for seed in range(4)]


def _shuffled(table, rng):
    return rng.permuted(table, axis=0)


def _seeded(call, variants):
    return {
        f"{call.__name__}, {name}": partial(call, data, rng=0, **options)
        for name, (data, options) in variants.items()
    }


def _newick():
    text = "[&U][&infolevels=1][&levels]((a,b)'x y'[&unsplit],(c,(d,e)),'it''s');"
    return il.read_hierarchy(io.StringIO(text)).to_newick()


_SHARED = {
    "bits": (BITS, {}),
    "exact": (PATTERNS, {"weights": REPEATS / 600, "exact": True, "unit": "bits"}),
    "weighted": (PATTERNS, {"weights": REPEATS}),
    "gaps": (TABLES["gaps"], {}),
    "binned": (REALS, {"bins": 3}),
    "series": (SERIES, {}),
    "groups": (SERIES, {"groups": TRIALS}),
    "trials": (SERIES, {"groups": TRIALS, "null": "trials"}),
    "plugin": (TRITS, {"estimator": "plugin"}),
}
_GAUSSIAN = {
    "gaussian": (REALS, {"estimator": "gaussian"}),
    "copula among gaps": (TABLES["real gaps"], {"estimator": "copula"}),
    "covariance": (il.Covariance(np.cov(REALS.T), 400), {}),
}
_TARGETS = {
    "target": (BITS, {"target": 5}),
    "target among gaps": (TABLES["gaps"], {"target": 0}),
    "gaussian target": (REALS, {"target": 0, "estimator": "gaussian"}),
    "target by group": (SERIES, {"target": TRIALS % 2, "groups": TRIALS}),
    "own null": (BITS, {"null": _shuffled, "n_resamples": 19}),
}
_MEASURES = (
    il.entropy,
    il.total_correlation,
    il.dual_total_correlation,
    il.o_information,
    il.s_information,
    il.tse_complexity,
)
_SCORES = "gain total-correlation dual-total-correlation s-information redundancy synergy"
_TREE_MEASURES = (
    il.hmi,
    il.nhmi,
    il.ahmi,
    il.ehmi,
    il.hvi,
    il.hierarchy_distance,
    il.hierarchical_joint_entropy,
    il.hierarchical_conditional_entropy,
)
_TESTED = {"n_resamples": 19}
_CONNECTED = {"top": 4, "score": "connected"}
_VCF = (
    "##fileformat=VCFv4.2\n##contig=<ID=1>\n"
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b\n1 5 rs1 A G . . . GT 0/1 1/1\n"
).replace(" ", "\t")


def _by_score(options):
    return {"top": 4} if "estimator" in options else _CONNECTED


CALLS = {
    **_seeded(il.decompose, _SHARED | _GAUSSIAN | _TARGETS),
    **_seeded(
        il.decompose,
        {name: (TRITS, {"estimator": name, "n_resamples": 0}) for name in ("chao-shen", "nsb")}
        | {name: (TRITS, {"estimator": name}) for name in ("miller-madow", "grassberger")}
        | {
            "given": (BITS, {"given": 0}),
            "gaussian given": (REALS, {"given": np.arange(400) % 2, "estimator": "gaussian"}),
            "sampled": (BITS, {"exhaustive": False, "n_resamples": 0}),
            "wide": (TABLES["wide"], {"max_order": 3, **_TESTED}),
        },
    ),
    **_seeded(
        il.decompose,
        {
            "classes": (
                REALS,
                {"target": REALS[:, 0] * REALS[:, 1] > 0, "estimator": "copula", **_TESTED},
            ),
            "lag": (SERIES, {"target": 4, "lag": 1, "max_order": 1, **_TESTED}),
        },
    ),
    **_seeded(
        il.measures,
        {
            "gaussian series": (
                REALS.repeat(2, 0) + REALS.repeat(2, 0)[::-1],
                {"estimator": "gaussian", **_TESTED},
            )
        },
    ),
    "contrast, subjects": partial(il.contrast, np.split(BITS, 5), np.split(_SLOW_BITS, 5), rng=0),
    "contrast, tables": partial(il.contrast, BITS, _SLOW_BITS, "total_correlation", rng=0),
    **_seeded(il.pid, {"bits": (BITS, {"target": 5})}),
    **_seeded(
        il.time_course,
        {"target": (BITS, {"target": 5, "groups": np.arange(600) // 5, "max_order": 2, **_TESTED})},
    ),
    # With no time to train, since networks differ between processors.
    **_seeded(
        il.explain,
        {"regression": (TRITS, {"target": 0, "time_limit": 1e-9, "device": "cpu", "n_jobs": 1})},
    ),
    **_seeded(il.scan, {n: (d, o | {"top": 4}) for n, (d, o) in _GAUSSIAN.items()}),
    **_seeded(il.scan, {n: (d, o | _CONNECTED) for n, (d, o) in _SHARED.items()}),
    **_seeded(il.scan, {n: (d, o | _by_score(o) | {"order": 2}) for n, (d, o) in _TARGETS.items()}),
    **_seeded(
        il.scan,
        {f"default, {n}": (d, o | {"top": 3}) for n, (d, o) in _SHARED.items()}
        | {f"default, {n}": (d, o | {"top": 3, "order": 2}) for n, (d, o) in _TARGETS.items()},
    ),
    **_seeded(
        il.scan,
        {score: (TRITS, {"score": score, **_TESTED}) for score in _SCORES.split()}
        | {
            f"gaussian {score}": (REALS, {"score": score, "estimator": "gaussian", **_TESTED})
            for score in _SCORES.split()
        }
        | {
            f"gaussian {score} with a target": (
                REALS,
                {"score": score, "estimator": "gaussian", "target": 0, "order": 2, **_TESTED},
            )
            for score in ("gain", "information")
        }
        | {
            search: (TABLES["wide"], {"search": search, "n_resamples": 0} | _CONNECTED)
            for search in ("exhaustive", "beam", "anneal")
        },
    ),
    **_seeded(
        il.variable_tree,
        {
            n: (d, o | {"n_resamples": 6 * (n != "exact")})
            for n, (d, o) in (_SHARED | _GAUSSIAN).items()
        },
    ),
    **_seeded(il.connected_information, _SHARED),
    **{
        name: call
        for measure in _MEASURES
        for name, call in _seeded(
            measure,
            {
                "trits": (TRITS, _TESTED),
                "series": (SERIES, {}),
                "gaussian": (REALS, {"estimator": "gaussian", **_TESTED}),
            },
        ).items()
    },
    **_seeded(il.total_correlation, {n: _SHARED[n] for n in ("exact", "gaps", "binned")}),
    **_seeded(il.total_correlation, {"trials": (SERIES, _SHARED["trials"][1] | _TESTED)}),
    **_seeded(il.mutual_information, {"given": (BITS, {"target": 5, "given": 3, **_TESTED})}),
    **_seeded(il.cohesion, {"bits": (BITS, {"k": 3}), "target": (BITS, {"k": 3, "target": 5})}),
    **{measure.__name__: partial(measure, *TREES[:2]) for measure in _TREE_MEASURES},
    "hierarchical_entropy": partial(il.hierarchical_entropy, TREES[0]),
    "ehmi, sampled": partial(il.ehmi, *TREES[:2], method="monte-carlo", rng=0),
    "compare": partial(il.compare, *TREES[:2], align="depth", n_permutations=19, rng=0),
    "compare, by levels": partial(il.compare, *TREES[1:3], n_permutations=19, rng=0),
    "compare, by size": partial(il.compare, *TREES[2:], align="size", unit="bits"),
    "ensemble": partial(il.ensemble, TREES),
    "random_hierarchy": lambda: TREES[0].to_newick(),
    "shuffle_elements": lambda: il.shuffle_elements(TREES[0], 10, rng=0).to_newick(),
    "all_hierarchies": lambda: [tree.to_newick() for tree in il.all_hierarchies(3)],
    "read_hierarchy": _newick,
    "read_hierarchies": lambda: len(il.read_hierarchies(io.StringIO("(a,(b,c));\n((a,b),c);"))),
    "read_genotypes": lambda: il.read_genotypes(io.StringIO(_VCF)).variants.to_dict("index"),
    "read_covariates": lambda: il.read_covariates(
        io.StringIO("IID age\nb 3\na 4\n"), pd.DataFrame({"IID": [*"ab"]})
    ).to_dict("list"),
    "read_table": lambda: il.read_table(io.StringIO("a;b\n0,5;x\n1,5;y\n")).to_dict("list"),
    "datasets": lambda: [
        table.to_numpy().tolist()
        for table in (
            il.datasets.parity(3, n_rows=4, rng=0),
            il.datasets.reed_solomon(3, 2, n_rows=4, rng=0),
            il.datasets.gate("and", n_rows=4, rng=0),
            il.datasets.full_adder(n_rows=4, noise=0.2, n_unrelated=1, rng=0),
        )
    ],
}


def outcome(name):
    with warnings.catch_warnings(record=True, action="always", category=il.ResultWarning) as said:
        result = CALLS[name]()
    if isinstance(result, il.Estimate):
        result = [float(result), result.low, result.high, result.p_value]
    elif isinstance(result, pd.Series):
        result = result.tolist()
    elif hasattr(result, "to_dict"):
        result = result.to_dict()
        result["versions"] = result["versions"]["format"]
    found = {"result": result, "warnings": [str(warning.message) for warning in said]}
    return json.loads(
        json.dumps(found),
        parse_float=lambda text: round(float(text), 10),
        parse_constant=lambda _: None,
    )


if __name__ == "__main__":
    results = json.loads(RECORD.read_text("utf-8")) if RECORD.exists() else {}
    results |= {name: outcome(name) for name in sys.argv[1:] or CALLS}
    lines = [f"{json.dumps(name)}: {json.dumps(results[name])}" for name in CALLS]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
