"""Take the rows and columns that a formula uses, and give each column its type."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import MlogitError, warn
from .columns import as_counts, select
from .factors import as_outcome, as_predictor, with_baseline
from .formula import Parsed


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows of numbers and factors, under the user's own index."""

    rows: pd.DataFrame
    counts_column: str | None
    n_dropped: int

    @property
    def counts(self) -> np.ndarray:
        """The number of individuals in each row."""
        if self.counts_column is None:
            return np.ones(len(self.rows), dtype=int)
        return self.rows[self.counts_column].to_numpy()


def read(parsed: Parsed, data: pd.DataFrame, counts_column: str | None) -> Sample:
    """Drop the rows that have a blank or hold nobody, and check every column that is used."""
    used = [parsed.outcome, *parsed.predictors]
    if counts_column in used:
        raise MlogitError(f"Column {counts_column!r} holds the counts. Remove it from the formula.")
    rows = select(data, used if counts_column is None else [*used, counts_column])

    blanks = rows[used].isna()
    rows = rows[~blanks.any(axis=1).to_numpy()]
    n_dropped = len(data) - len(rows)
    n_obs = len(rows)
    if counts_column is not None:
        rows[counts_column] = as_counts(rows[counts_column])
        rows = rows[rows[counts_column].to_numpy() > 0]
        n_obs = int(rows[counts_column].sum())

    by_column = ", ".join(f"{name!r}: {n:,}" for name, n in blanks.sum().items() if n)
    if n_obs == 0:
        raise MlogitError(f"There are no complete rows to fit (blanks: {by_column or 'none'}).")
    if n_dropped:
        warn(f"Dropped {n_dropped:,} of {len(data):,} rows for blanks ({by_column}).")

    typed = {name: values.array for name, values in rows.items()}
    for name in used:
        as_type = as_outcome if name == parsed.outcome else as_predictor
        typed[name] = as_type(rows[name], name in parsed.declared, n_obs)
    for name, baseline in parsed.baselines.items():
        typed[name] = with_baseline(typed[name], name, baseline)
    return Sample(pd.DataFrame(typed, index=rows.index), counts_column, n_dropped)
