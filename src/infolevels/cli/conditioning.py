"""The options that name covariates, in the table or in a second file."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import listing
from infolevels.cli.options import Texts, panel
from infolevels.cli.outputs import Invocation
from infolevels.cli.table_options import Table, TableFile
from infolevels.io.selection import matching

if TYPE_CHECKING:
    import pandas as pd

    from infolevels.io.samples import Joined

covariate = panel("Covariates and phenotypes")


@dataclass(frozen=True)
class Conditioning:
    given: Annotated[Texts, covariate("Condition on this stimulus or covariate. Repeatable.")] = (
        None
    )
    covariates: Annotated[
        Path | None, covariate("Condition on this file's columns, joined by sample id.")
    ] = None
    covariate_columns: Annotated[Texts, covariate("Only this one, or pattern. Repeatable.")] = None
    phenotypes: Annotated[
        Path | None, covariate("Take the target from this file, joined by sample id.")
    ] = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.covariates, self.phenotypes) if path is not None]

    def read(
        self,
        table_file: TableFile,
        file: Path,
        invocation: Invocation,
        target: str | None,
        *other_roles: str | None,
    ) -> tuple[Table, list[Hashable] | None]:
        """The table with the other files' columns, and the names of its covariates."""
        from infolevels.io.samples import SampleFile
        from infolevels.io.source import Source

        if self.covariate_columns and self.covariates is None:
            raise InputError("--covariate-columns chooses from a file. Add --covariates FILE.")
        if self.phenotypes is not None and target is None:
            raise InputError("--phenotypes is where the target comes from. Name it with --target.")
        others = {path: SampleFile.read(Source.of(path)) for path in self.files}
        roles = [target, *other_roles]
        ids = [name for other in others.values() for name in other.id_columns]
        table = table_file.read(file, invocation, *roles, *(self.given or []), *ids)
        joins = {path: other.joined_to(table.frame) for path, other in others.items()}
        for path, other in others.items():
            invocation.has_read(path, other.reading)

        given = list(self.given or [])
        if self.covariates is not None:
            values = _values(joins[self.covariates], target)
            names = matching("--covariate-columns", self.covariate_columns or ["*"], [*values])
            table = _with_columns(
                table, values.loc[:, values.columns.isin([*names, *roles, *given])]
            )
            given += [name for name in names if name not in (*roles, *given)]
        if self.phenotypes is not None:
            table = _with_columns(table, _phenotype(joins[self.phenotypes], target), target)
        spent = {join.id_column for join in joins.values()} - {None}
        if spent := {name for name in spent if str(name) not in (*roles, *given)}:
            table = table.without([*spent])
        return table, table.covariates(given)


def _values(join: "Joined", target: str | None) -> "pd.DataFrame":
    from infolevels.io.plink import known_phenotypes

    values = join.values.rename(columns=str)
    if join.is_plink and target in values:
        values[target] = known_phenotypes(values[target])
    return values


def _phenotype(join: "Joined", target: str | None) -> "pd.DataFrame":
    """A file with no header and one column of values holds the target, whatever that is called."""
    if join.values.columns.tolist() == ["COV1"]:
        join = replace(join, values=join.values.set_axis([target], axis=1))
    if target not in (values := _values(join, target)):
        raise unknown_name("phenotype", target, [*values])
    return values[[target]]


def _with_columns(table: Table, values: "pd.DataFrame", replaced: str | None = None) -> Table:
    """Only PLINK's own sample columns, which often hold nothing, are replaced unasked."""
    from infolevels.data.identifiers import PLINK_COLUMNS

    shared = [n for n in values if n in table.frame.columns and n not in (*PLINK_COLUMNS, replaced)]
    if shared:
        raise InputError(f"Both files have {listing(shared)}. Rename it, or --drop the table's.")
    return table.with_columns(values)
