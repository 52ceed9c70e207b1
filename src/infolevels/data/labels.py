"""One spelling of each label, and one meaning of a gap, for files and frames alike.

Two columns that share a habit of spelling, or a word for no value, would look dependent.
"""

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import starmap
from numbers import Real

from infolevels._core.phrases import listing
from infolevels.data.countries import PLACES

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
GAPS_AMONG_WORDS = {"", "na", "n/a", "<na>", "nan", "?", *_SPREADSHEET_ERRORS}
# Among words these can be answers, alleles or strands.
GAPS_AMONG_NUMBERS = {*GAPS_AMONG_WORDS, "none", "null", ".", "-", "\u2013", "\u2014"}
PLAIN_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")

_NAMES_THAT_SPELL_GAPS = {"Na", "Nan"}
_INVISIBLE_OR_CURLED = str.maketrans("\u2018\u2019", "''", "\ufeff\u200b")
_GENOTYPE = re.compile(r"(([a-z])[/|]?\2[ ;/]?)+|(?!n/a|yes/no)[\w+-]{1,6}[/|][\w+-]{1,6}|abc?d?")
_INITIALS_OF_ANSWERS = [{"y", "n"}, {"m", "f"}, {"t", "f"}]
_ANSWERS = {"yes", "no", "true", "false", "male", "female"}
MAX_CODE_LENGTH = 6


@dataclass(frozen=True)
class Respelling:
    """What became of a column's distinct values."""

    labels: list[Hashable]  # what stands for each of them, or None for a gap
    joined: list[tuple[Hashable, Hashable]]  # a spelling, and the one that it gave way to
    gaps: list[str]
    kept_gaps: list[str]  # words for a gap that are labels here
    words_among_numbers: list[str]

    @property
    def needs_a_note(self) -> bool:
        return bool(self.joined or self.gaps or self.kept_gaps or self.words_among_numbers)


def respell(values: Sequence[Hashable]) -> Respelling:
    """Of values that are one label, the first stands for all.

    >>> respell(["Not sure", "not  sure ", "NA", "None"]).labels
    ['Not sure', 'Not sure', None, 'None']
    >>> respell(["AA", "Aa", "aa"]).labels, respell([2, "2", "None", "3"]).labels
    (['AA', 'Aa', 'aa'], [2, 2, None, 3])
    """
    texts = {value: _plain(value) for value in values if isinstance(value, str)}
    n_typed_numbers = sum(isinstance(value, Real) for value in values if value not in texts)
    gaps, strays = _gaps_and_stray_words(set(texts.values()), n_typed_numbers)
    words = set(texts.values()) - gaps
    keys: dict[str, Hashable] = {**_without_idle_case(words)}
    if n_typed_numbers:
        keys |= {word: number for word in words if (number := _as_printed(word)) is not None}

    first: dict[Hashable, Hashable] = {}
    labels: list[Hashable] = []
    for value in values:
        key = keys.get(texts[value]) if isinstance(value, str) else value
        labels.append(first.setdefault(key, value) if isinstance(key, str) else key)
    changed = [
        (value, label) for value, label in zip(values, labels, strict=True) if value in texts
    ]
    return Respelling(
        labels,
        joined=[(value, label) for value, label in changed if label in texts and label != value],
        gaps=[str(value) for value, label in changed if label is None and texts[str(value)]],
        kept_gaps=sorted(words & {"NA"}),
        words_among_numbers=sorted(strays),
    )


def gaps_among(categories: Iterable[Hashable]) -> list[str]:
    """Those that would be gaps if they were not a Categorical's."""
    return respell([label for label in categories if isinstance(label, str)]).gaps


def spelling_notes(columns: Sequence[tuple[Hashable, Respelling]]) -> list[str]:
    """Notes of what was joined, what was taken for a gap, and what was not."""
    notes, advice = [], "pass the column as a Categorical (--verbatim)"
    if names := [name for name, found in columns if found.joined]:
        pairs = list(dict.fromkeys(pair for _, found in columns for pair in found.joined))
        shown = ", ".join(f"{value!r} as {label!r}" for value, label in pairs[:6])
        more = f" and {len(pairs) - 6:,} more" * (len(pairs) > 6)
        notes.append(f"Read {shown}{more} in {listing(names)}. To keep them apart, {advice}.")
    if names := [name for name, found in columns if found.gaps]:
        gaps = list(dict.fromkeys(gap for _, found in columns for gap in found.gaps))
        notes.append(
            f"Read {listing(gaps)} in {listing(names)} as no value. If that is a label, {advice}."
        )
    if names := [name for name, found in columns if found.kept_gaps]:
        kept = list(dict.fromkeys(word for _, found in columns for word in found.kept_gaps))
        notes.append(
            f"Kept {listing(kept)} in {listing(names)} as a label. If it means no value, replace "
            "it with None (--missing)."
        )
    if names := [name for name, found in columns if found.words_among_numbers]:
        words = list(dict.fromkeys(w for _, found in columns for w in found.words_among_numbers))
        notes.append(
            f"Read {listing(words)} among the numbers in {listing(names)} as categories. If they "
            "mean no value, replace them with None (--missing)."
        )
    return notes


def _plain(text: str) -> str:
    if not text.isascii():
        forms = (("NFC" if unicodedata.category(c) == "No" else "NFKC", c) for c in text)  # 10²
        text = unicodedata.normalize("NFC", "".join(starmap(unicodedata.normalize, forms)))
        text = text.translate(_INVISIBLE_OR_CURLED)
    return " ".join(text.split())


def _gaps_and_stray_words(texts: set[str], n_typed_numbers: int) -> tuple[set[str], set[str]]:
    gaps = {text for text in texts if text.lower() in GAPS_AMONG_NUMBERS}
    words = {text for text in texts - gaps if not PLAIN_NUMBER.fullmatch(text)}
    if len(words) < n_typed_numbers + len(texts) - len(gaps) - len(words):
        # Beside an answer such as "3+", "None" is an answer too.
        return {text for text in gaps if not words or text.lower() != "none"}, words
    gaps = {text for text in gaps if text.lower() in GAPS_AMONG_WORDS} - _NAMES_THAT_SPELL_GAPS
    return gaps - {"NA"} if _are_codes_like_na(words) else gaps, set()


def _are_codes_like_na(labels: Collection[str]) -> bool:
    """Countries or continents, unless they could all be pairs of bases."""
    n_places = sum(label in PLACES for label in labels)
    return n_places >= max(2, 0.9 * len(labels)) and not set("".join(labels)) <= set("ACGT")


def _without_idle_case(words: set[str]) -> dict[str, str]:
    """Each word in lower case, unless its case is its meaning."""
    folded = {word: word.casefold() for word in words}
    if len(keys := set(folded.values())) == len(words):
        return folded
    are_answers = any(keys <= initials for initials in _INITIALS_OF_ANSWERS)
    codes = {key for word, key in folded.items() if not are_answers and _is_code(word, key)}
    return {word: word if key in codes else key for word, key in folded.items()}


def _is_code(word: str, folded: str) -> bool:
    """An allele, a genotype, or something short with capitals where no word has them, as aB."""
    if len(word) == 1 or _GENOTYPE.fullmatch(folded):
        return True
    is_cased_as_a_word = word in (folded, word.upper(), word.title(), word.capitalize())
    return not is_cased_as_a_word and len(word) <= MAX_CODE_LENGTH and folded not in _ANSWERS


def _as_printed(text: str) -> float | None:
    """The number, if it prints as just this text. So 007 and 250.10 stay codes."""
    if not PLAIN_NUMBER.fullmatch(text):
        return None
    number = int(text) if text.lstrip("+-").isdecimal() else float(text)
    return number if str(number) == text else None
