"""PLINK's binary genotypes: a .bed file, with its .bim and .fam beside it."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError, require_extra
from infolevels.data.identifiers import PLINK_COLUMNS
from infolevels.io.formats import genotype_format, register
from infolevels.io.options import TableFileOptions
from infolevels.io.plink import with_plink_codes
from infolevels.io.source import Source
from infolevels.io.variants import CALLS_AT_ONCE, VARIANT_COLUMNS, GenotypeFile, genotype_file

NAME = "PLINK .bed"
BIM_COLUMNS = ("chromosome", "id", "centimorgans", "position", "counted", "other")


def read(source: Source, options: TableFileOptions) -> GenotypeFile:
    if (path := source.plain_file) is None:
        raise InputError("A .bed file needs its .bim and .fam beside it. Unpack it, and name it.")
    samples = _listed(path.with_suffix(".fam"), PLINK_COLUMNS)
    variants = _listed(path.with_suffix(".bim"), BIM_COLUMNS)
    require_extra("genetics", f"A {NAME} file needs", ["bed_reader"])
    from bed_reader import open_bed

    # As in PLINK, whatever is not a number is unknown.
    for name in ("SEX", "PHENOTYPE"):
        samples[name] = pd.to_numeric(samples[name], errors="coerce")
    with Source.of(path.with_suffix(".bim")).open():
        variants = variants.astype({"position": np.int64})[VARIANT_COLUMNS]
    if path.stat().st_size != 3 + len(variants) * -(-len(samples) // 4):
        raise InputError(
            f"{source.name} is not the size for {len(samples):,} samples and {len(variants):,} "
            "variants. It may be incomplete, or its .bim or .fam may be another file's."
        )

    def batches() -> Iterator[tuple[pd.DataFrame, Ints]]:
        at_once = 1 + CALLS_AT_ONCE // len(samples)
        with open_bed(path.absolute(), len(samples), len(variants)) as bed:
            for start in range(0, len(variants), at_once):
                calls = bed.read(np.s_[:, start : start + at_once], dtype="int8").T
                calls |= calls >> 7  # A missing call is -127.
                yield variants.iloc[start : start + at_once], calls

    with source.open():
        return genotype_file(NAME, with_plink_codes(samples), batches(), options)


def _listed(path: Path, columns: tuple[str, ...]) -> pd.DataFrame:
    """bed-reader's own parser takes only tabs in a .bim, where PLINK takes any spaces."""
    if not path.is_file():
        raise InputError(f"A .bed file needs {path.name} beside it, and there is none.")
    with Source.of(path).open() as stream:
        listed = pd.read_csv(
            stream, sep=r"\s+", header=None, dtype=str, na_filter=False, quoting=csv.QUOTE_NONE
        )
    if listed.shape[1] != len(columns) or (listed.iloc[:, -1] == "").any():
        raise InputError(f"{path.name} must have {len(columns)} fields in every line.")
    return listed.set_axis(columns, axis=1)


register(genotype_format(NAME, lambda source: source.start.startswith(b"\x6c\x1b\x01"), read))
