"""A decomposition in words and tables. Its `table` is the result's frame."""

import pandas as pd

from infolevels._core.phrases import amount, counted, variables_in_words
from infolevels.inference.significance import LEVEL, SMALLEST_SHOWN
from infolevels.report.summary import Grid, Section, joined, number, probability

ATOMS = ["redundancy", "unique_1", "unique_2", "synergy"]
N_BRIEF, MAX_LISTED = 10, 200
CANNOT_TELL = "The data cannot tell: no pair is resolved."
ADVICE = (
    " A pair needs enough independent rows that have both its sources: use more rows, or fewer "
    "states, bins or covariates. If the rows are a whole distribution, pass exact=True (--exact)."
)
CANNOT_REJECT = (
    f"There are no p-values, since none could have been under {LEVEL}. That needs more surrogates "
    "(n_resamples=, --resamples), or more groups."
)
ANCESTRY = (
    "If these are genotypes, two that merely mark ancestry can have synergy. Unlike a scan, this "
    "allows for population structure only if you pass it (given=, --given or --covariates)."
)
NOT_INTERACTION = (
    "Synergy is not interaction: sources whose effects merely add have it too. For pairs that "
    "main effects do not explain, use scan with order=2 and the same target."
)


def headline(table: pd.DataFrame, *, method: str, unit: str, is_exact: bool) -> str:
    """Of a sample, it claims synergy only on `p_value`, and information only on `p_information`."""
    resolved = table.dropna(subset="synergy")
    if resolved.empty:
        return CANNOT_TELL
    if not is_exact and resolved["p_value"].isna().all():
        pair = _most_informative(resolved)
        return f"Nothing was tested. {_divided(pair, len(resolved), unit, method)}"
    if len(found := synergistic(resolved, is_exact=is_exact)):
        return _with_synergy(found, len(resolved), method, unit)

    subject = "No pair" if len(resolved) == len(table) else "No resolved pair"
    told = resolved[resolved["information"] > 0 if is_exact else resolved["p_information"] < LEVEL]
    if told.empty:
        if is_exact:
            return f"{subject} tells anything about the target."
        return f"{subject} tells more about the target than chance would."
    lead = f"{subject} {'has synergy' if is_exact else 'shows significant synergy'} ({method})."
    return f"{lead} {_divided(_most_informative(told), len(resolved), unit)}"


def synergistic(table: pd.DataFrame, *, is_exact: bool) -> pd.DataFrame:
    return table[(table["synergy"] > 0) & (is_exact | (table["p_value"] < LEVEL))]


def leading(table: pd.DataFrame, n_pairs: int, *, is_exact: bool) -> pd.DataFrame:
    """The pairs to show: those with synergy, and then those that tell the most."""
    first = synergistic(table, is_exact=is_exact)
    rest = table.drop(first.index).sort_values("information", ascending=False, kind="stable")
    return table.loc[[*first.index, *rest.index][:n_pairs]]


def _with_synergy(found: pd.DataFrame, n_pairs: int, method: str, unit: str) -> str:
    pair = found.iloc[0]
    synergy, total = amount(pair["synergy"], unit), amount(pair["information"], unit)
    share = f"of the {total} that they tell about the target"
    if synergy == total or pair["synergy"] > pair["information"]:  # Other atoms can be under 0.
        share = "which is all that they tell about the target"
    detail = "; ".join(filter(None, [method, _p(pair["p_value"], n_pairs)]))
    if len(found) == 1:
        return f"{_named(pair)} have {synergy} of synergy, {share} ({detail})."
    return (
        f"{len(found):,} of {n_pairs:,} pairs show synergy, led by "
        f"{variables_in_words(pair['variables'])}: {synergy}, {share} ({detail})."
    )


def _most_informative(table: pd.DataFrame) -> pd.Series:
    return table.loc[table["information"].round(7).idxmax()]


def _divided(pair: pd.Series, n_pairs: int, unit: str, method: str = "") -> str:
    total = amount(pair["information"], unit)
    told = f"{total} about the target" if n_pairs == 1 else f"the most about the target, {total}"
    if detail := method or _p(pair["p_information"], n_pairs):
        told += f" ({detail})"
    # To the total's own precision, so that what is next to nothing reads as 0.
    decimals = max(2, len(amount(pair["information"], "").strip().partition(".")[2]))
    shared, first, second, synergy = (f"{max(0, pair[atom]):.{decimals}f}" for atom in ATOMS)
    a, b = (variables_in_words([name]) for name in pair["variables"])
    parts = f"{shared} redundant, {first} unique to {a}"
    if method:
        return f"{_named(pair)} tell {told}: {parts}, {second} to {b} and {synergy} synergistic."
    return f"{_named(pair)} tell {told}: {parts} and {second} to {b}."


def _named(pair: pd.Series) -> str:
    names = variables_in_words(pair["variables"])
    return names.capitalize() if all(str(n).isdecimal() for n in pair["variables"]) else names


def _p(p_value: float, n_pairs: int) -> str:
    if pd.isna(p_value):
        return ""
    shown = f"p < {SMALLEST_SHOWN}" if p_value < SMALLEST_SHOWN else f"p = {p_value:.2g}"
    return shown if n_pairs == 1 else f"{shown}, allowing for {n_pairs:,} pairs"


def notes(table: pd.DataFrame, *, is_exact: bool) -> list[str]:
    found = []
    if len(unresolved := table[table["synergy"].isna()]):
        example = variables_in_words(unresolved["variables"].iloc[0])
        found.append(
            f"No estimate for {counted(len(unresolved), 'pair')} of {len(table):,}, such as "
            f"{example}.{'' if is_exact else ADVICE}"
        )
    if len(synergistic(table, is_exact=is_exact)):
        found.append(NOT_INTERACTION)
    return found


def pairs_section(table: pd.DataFrame, caption: str, *, is_exact: bool) -> Section:
    headings = ["Pair", "Redundant", "Unique 1", "Unique 2", "Synergy", "p"]
    width = len(headings) - bool(table["p_value"].isna().all())

    def grid(n_pairs: int) -> Grid:
        lines = [
            [joined(pair["variables"]), *map(number, pair[ATOMS]), probability(pair["p_value"])]
            for _, pair in leading(table, n_pairs, is_exact=is_exact).iterrows()
        ]
        lines = [line[:width] for line in lines]
        if (n_more := len(table) - len(lines)) > 0:
            lines.append([f"and {n_more:,} more", *[""] * (width - 1)])
        return Grid(headings[:width], lines, text=["Pair"])

    return Section(caption, grid(MAX_LISTED), grid(N_BRIEF))


DEFINITIONS = {
    "broja": (
        "BROJA looks at every distribution in which each source goes with the target as it does "
        "here. Synergy is how much more the pair tells than it does in the least telling of those."
    ),
    "imin": (
        "I_min takes as redundant the less that the two sources tell about each value of the "
        "target. It compares amounts, so sources that tell different things can seem redundant."
    ),
    "mmi": (
        "MMI takes all that the weaker source tells to be redundant. It compares amounts, so "
        "sources that tell different things seem to have both redundancy and synergy."
    ),
}


def guide(measure: str, *, is_exact: bool) -> list[str]:
    lines = [
        "What two sources tell about the target has four parts. Redundant information is in either "
        "source, unique information in just one, and synergy only in the two together.",
        DEFINITIONS[measure],
        NOT_INTERACTION,
    ]
    if not is_exact:
        lines += [
            "p is the chance of so much synergy in any of the pairs that have none, whatever their "
            "sources tell alone. The other three parts are estimates, and are not tested.",
            "A part that is corrected for sampling bias can be a little under 0. The pair that "
            "leads a long list was chosen for a high estimate, so expect less in new data.",
        ]
    return lines
