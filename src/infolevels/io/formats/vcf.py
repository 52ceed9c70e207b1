"""The called genotypes (GT) of a VCF or BCF file."""

import gzip
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, require_extra
from infolevels.data.columns import GAP
from infolevels.io.formats import genotype_format, register
from infolevels.io.options import TableFileOptions
from infolevels.io.source import VARIANT_CALLS, Source
from infolevels.io.variants import CALLS_AT_ONCE, VARIANT_COLUMNS, GenotypeFile, genotype_file

NAME = "VCF"
ABSENT = -2  # cyvcf2's allele past the last of a call's own


def read(source: Source, options: TableFileOptions) -> GenotypeFile:
    require_extra("genetics", f"A {NAME} file needs", ["cyvcf2"])
    from cyvcf2 import VCF

    with source.open(), TemporaryDirectory() as folder:
        if (path := source.path) is None:
            (path := Path(folder, "piped.vcf")).write_bytes(source.content())
        # An absolute path, since the library would take some names for addresses.
        with closing(VCF(str(path.absolute()))) as records:
            if not records.samples:
                raise InputError(f"{source.name} lists variants, but no samples' genotypes.")
            samples = pd.DataFrame({"IID": records.samples})
            batches = _batches(_without_blanks(records, path), len(samples))
            return genotype_file(NAME, samples, batches, options)


def _without_blanks(records: Any, path: Path) -> Iterator[Any]:
    """A blank line is a record with no chromosome, and asking for its alleles would crash.

    The library fails on a second one, so reading stops at the first if no record is left.
    """
    for n_read, record in enumerate(records):
        if record.CHROM:
            yield record
        elif n_read == _n_records(path):
            return


def _n_records(path: Path) -> int:
    with path.open("rb") as file:
        lines = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        return sum(not (line.isspace() or line.startswith(b"#")) for line in lines)


def _batches(records: Iterator[Any], n_samples: int) -> Iterator[tuple[pd.DataFrame, Ints]]:
    variants = map(_parsed, records)
    while batch := list(islice(variants, 1 + CALLS_AT_ONCE // n_samples)):
        described, calls = zip(*batch, strict=True)
        yield pd.DataFrame(described, columns=VARIANT_COLUMNS), np.array(calls)


def _parsed(record: Any) -> tuple[tuple[object, ...], Ints]:
    calls, counted = _calls(record), ",".join(record.ALT) or "."
    return (record.CHROM, record.ID or ".", record.POS, counted, record.REF), calls


def _calls(record: Any) -> Ints:
    """The alleles that are not the reference. As in PLINK, a haploid call counts twice."""
    place = f"{record.CHROM}:{record.POS}"
    if "GT" not in record.FORMAT:
        raise InputError(f"The variant at {place} has no called genotypes (GT), only other fields.")
    alleles = record.genotype.array()[:, :-1]
    if alleles.shape[1] > 2:
        raise InputError(f"The variant at {place} has over two alleles a call. Export its dosages.")
    first, second = alleles[:, 0], alleles[:, -1]
    second = np.where(second == ABSENT, first, second)
    counts = (first > 0).astype(np.int8) + (second > 0)
    return np.where((first < 0) | (second < 0), np.int8(GAP), counts)


register(genotype_format(NAME, lambda source: source.start.startswith(VARIANT_CALLS), read))
