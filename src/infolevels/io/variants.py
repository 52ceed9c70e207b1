"""What the readers of genotype files share: naming, filtering and packing variants."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import counted
from infolevels.data.genotypes import Genotypes
from infolevels.data.packing import pack
from infolevels.io.options import TableFileOptions

CALLS_AT_ONCE = 2**23
VARIANT_COLUMNS = ["chromosome", "id", "position", "counted", "other"]


@dataclass(frozen=True)
class GenotypeFile:
    genotypes: Genotypes
    description: str
    left_out: list[Hashable]  # by `keep` and `drop`


def genotype_file(
    name: str,
    samples: pd.DataFrame,
    batches: Iterable[tuple[pd.DataFrame, Ints]],
    options: TableFileOptions,
) -> GenotypeFile:
    """A batch has the `VARIANT_COLUMNS` of some variants, and their calls, with -1 if missing."""
    if options.axis is not None or options.bin is not None or options.missing:
        raise InputError(
            f"A {name} file has one layout. Leave out --transpose, --variable-axis, --missing and "
            "--bin."
        )
    described, packed, n_read = [], [], 0
    for variants, calls in batches:
        n_read += len(variants)
        bits = pack(calls)
        ones, twos = (np.bitwise_count(bits & mask).sum(1, np.int64) for mask in (0x55, 0xAA))
        n_missing = np.bitwise_count(bits & (bits >> 1) & 0x55).sum(1, np.int64)
        frequency = (ones + 2 * twos - 3 * n_missing) / (2 * (len(samples) - n_missing)).clip(1)
        variants = variants.assign(frequency=frequency, missing=n_missing / len(samples))
        is_kept = options.passes_filters(frequency, variants["missing"].to_numpy())
        described.append(variants[is_kept])
        packed.append(bits[is_kept])
        limits.check_shape(f"The {name} file", len(samples) / 4, sum(map(len, packed)))
    if not (n_kept := sum(map(len, packed))):
        raise InputError(
            "No variant passes --min-maf and --max-missing. Loosen them."
            if n_read
            else f"The {name} file has no variants."
        )
    variants = pd.concat(described, ignore_index=True)
    variants = variants.set_axis(_names(variants, samples.columns)).drop(columns="id")
    genotypes = Genotypes(samples, variants, np.concatenate(packed))
    if n_kept < n_read:
        name += f", {counted(n_read - n_kept, 'variant')} filtered out"
    names = genotypes.columns
    wanted = np.array(options.columns_to_read(names.tolist()))
    if not wanted.all():
        of_samples, of_variants = np.split(wanted, [samples.shape[1]])
        genotypes = genotypes.select(of_variants)
        genotypes = Genotypes(samples.loc[:, of_samples], genotypes.variants, genotypes._packed)
    return GenotypeFile(genotypes, name, names[~wanted].tolist())


def _names(variants: pd.DataFrame, taken: pd.Index) -> pd.Index:
    """An id that is absent or repeated gives way to the variant's place and alleles."""
    names = variants["id"]
    if (is_unusable := names.duplicated(keep=False) | names.isin([".", *taken])).any():
        parts = variants[is_unusable].astype(str)
        place = parts["chromosome"].str.cat(parts[["position", "other", "counted"]], sep=":")
        names = names.mask(is_unusable, place)
        copy = names.groupby(names).cumcount()
        names = names.mask(copy > 0, names + "#" + (copy + 1).astype(str))
    return pd.Index(names, name="id")
