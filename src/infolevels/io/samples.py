"""A second file of values for each sample, such as covariates, joined to a table by sample id."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.genotypes import Genotypes
from infolevels.data.identifiers import is_headed_like_identifier
from infolevels.io.options import TableFileOptions
from infolevels.io.plink import UNKNOWN, is_plink, with_plink_codes
from infolevels.io.reading import Reading
from infolevels.io.source import File, Source
from infolevels.io.tables import read_table_file

PLINK_IDS = ["FID", "IID"]
MANY_GAPS = 0.1


def read_covariates(path: File, table: pd.DataFrame | Genotypes) -> pd.DataFrame:
    """Read a file of covariates or phenotypes, with its rows put in the order of a table's.

    Parameters
    ----------
    path
        Any table that `read_table` reads, with a column of sample ids. PLINK's covariate,
        phenotype and .eigenvec files are among them, with or without a header.
    table
        A DataFrame or `Genotypes`. Its ids are its column IID, a column that the file also has,
        one headed like an id, or its index.

    Returns
    -------
    pandas.DataFrame
        The file's other columns, on the table's index, with NaN for a sample that the file lacks.
        Pass it as `given`.

    References
    ----------
    Chang and others, "Second-generation PLINK: Rising to the Challenge of Larger and Richer
    Datasets".

    Examples
    --------
    >>> from io import StringIO
    >>> table = pd.DataFrame({"IID": ["ann", "bo"], "snp": [0, 2]})
    >>> read_covariates(StringIO("IID age\\nbo 31\\ncy 52\\nann 47\\n"), table)["age"].tolist()
    [47, 31]
    """
    return SampleFile.read(Source.of(path)).joined_to(table).values


@dataclass(frozen=True)
class Joined:
    values: pd.DataFrame
    id_column: Hashable | None  # the table's, unless that is its index or is PLINK's
    is_plink: bool


@dataclass(frozen=True)
class SampleFile:
    frame: pd.DataFrame
    reading: Reading

    @classmethod
    def read(cls, source: Source) -> "SampleFile":
        start = source.start.removeprefix(b"\xef\xbb\xbf")
        has_header = start.removeprefix(b"#")[:3].decode("latin-1") in PLINK_IDS
        options = TableFileOptions(variable_axis=1, header=has_header or None, plink_codes=False)
        frame, reading = read_table_file(source, options)
        if is_plink(frame.columns.tolist()):  # From --write-covar --with-phenotype.
            frame = frame.drop(columns=["PAT", "MAT"])
        return cls(frame, reading)

    @property
    def id_columns(self) -> list[str]:
        """Those that a table might share with it."""
        return [*PLINK_IDS, *(str(name) for name, _ in _possible_ids(self.frame) if name)]

    def joined_to(self, table: pd.DataFrame | Genotypes) -> Joined:
        samples = table.samples if isinstance(table, Genotypes) else table
        frame, name = self._with_plink_names(samples), self.reading.source.name
        matches = [
            (int(own.isin(other).sum()), theirs, ours, own, other)
            for theirs, listed in [*_possible_ids(frame), *_ids_of_plinks_vcf(frame)]
            for ours, ids in _possible_ids(samples, theirs)
            for own, other in [_comparable(ids, listed)]
        ]
        if not matches:
            raise InputError(
                f"{name} is joined by sample id, and the table has none. Give both a column of ids."
            )
        n_found, theirs, ours, own, other = max(matches, key=lambda match: match[0])
        if not n_found:
            raise InputError(
                f"No sample of the table is in {name}. The table's ids begin "
                f"{listing(own[:3].tolist())}, and the file's {listing(other[:3].tolist())}."
            )
        if other.has_duplicates and all("FID" in each for each in (frame, samples)):
            families = _comparable(pd.Index(samples["FID"]), pd.Index(frame["FID"]))
            own, other = families[0] + " " + own, families[1] + " " + other
        if len(repeated := other[other.duplicated() & other.isin(own)].unique()):
            raise InputError(f"{name} has several rows for {listing(repeated.tolist())}. Keep one.")
        if n_absent := int((~own.isin(other)).sum()):
            warn(f"{name} has no row for {counted(n_absent, 'sample')} of the table.")

        values = frame.drop(columns=[theirs, *PLINK_IDS], errors="ignore").set_axis(other)
        if not len(values.columns):
            raise InputError(f"{name} has only sample ids. Add a column of values.")
        values = values[other.isin(own)].reindex(own).set_axis(samples.index)
        if "IID" in frame:
            values = with_plink_codes(
                values.mask(values.isin([UNKNOWN, str(UNKNOWN)])), sexes=False
            )
        if len(gappy := values.columns[values[own.isin(other)].isna().mean() > MANY_GAPS]):
            warn(f"In {name}, over {MANY_GAPS:.0%} of the samples lack {listing(gappy.tolist())}.")
        return Joined(
            values, None if ours in PLINK_IDS else ours, is_plink={*PLINK_IDS} <= {*frame}
        )

    def _with_plink_names(self, samples: pd.DataFrame) -> pd.DataFrame:
        """A file with no header is PLINK's if its second column holds the table's IIDs."""
        frame = self.frame
        if frame.columns.tolist() != list(range(frame.shape[1])):
            return frame
        ids = ["sample"]
        if "IID" in samples and frame.shape[1] > 2:
            first, second = (
                own.isin(other).sum()
                for own, other in (
                    _comparable(pd.Index(samples["IID"]), pd.Index(frame[at])) for at in (0, 1)
                )
            )
            ids = PLINK_IDS if second >= first else ids
        return frame.set_axis(
            [*ids, *(f"COV{n + 1}" for n in range(frame.shape[1] - len(ids)))], axis=1
        )


def _possible_ids(
    frame: pd.DataFrame, shared: Hashable = None
) -> Iterator[tuple[Hashable, pd.Index]]:
    """Each column that may say who a row is, likeliest first. The index has the name None."""
    if "IID" in frame:
        yield "IID", pd.Index(frame["IID"])
        return
    names = [name for name in frame if name == shared or is_headed_like_identifier(name)]
    names.sort(key=lambda name: name != shared)
    yield from ((name, pd.Index(frame[name])) for name in names)
    if not isinstance(frame.index, pd.RangeIndex | pd.MultiIndex):
        yield None, frame.index
    for place, (name, column) in enumerate(frame.items()):
        is_text = not pd.api.types.is_numeric_dtype(column)
        # Distinct numbers could be a measurement, unless they come first in the file.
        if name not in names and (is_text or (place == 0 and shared is None)) and column.is_unique:
            yield name, pd.Index(column)


def _ids_of_plinks_vcf(frame: pd.DataFrame) -> Iterator[tuple[Hashable, pd.Index]]:
    if {*PLINK_IDS} <= {*frame}:
        yield "IID", pd.Index(frame["FID"].astype(str) + "_" + frame["IID"].astype(str))


def _comparable(one: pd.Index, other: pd.Index) -> tuple[pd.Index, pd.Index]:
    """As text. If either was read as numbers, 007 and 7.0 are 7 in both."""
    are_numbers = any(pd.api.types.is_numeric_dtype(ids) for ids in (one, other))
    texts = [pd.Index([str(each).strip() for each in ids.tolist()]) for ids in (one, other)]
    if are_numbers:
        texts = [ids.str.replace(r"^0*(\d+?)(\.0*)?$", r"\1", regex=True) for ids in texts]
    # For Arrow's strings, `isin` converts each value in Python, which is far slower.
    return texts[0].astype(object), texts[1].astype(object)
