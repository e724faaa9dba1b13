"""How a sample was drawn: its weights, strata and clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import MlogitError, listing
from .columns import as_numbers, select
from .patterns import merge


@dataclass(frozen=True, eq=False)
class Survey:
    """A survey design. Without a cluster column, each row is a cluster of its own."""

    columns: dict[str, str]  # the column behind each of "weights", "strata" and "cluster"
    weights: np.ndarray  # of each row's individuals; they average 1
    cluster: np.ndarray  # of each row, as a position
    stratum: np.ndarray  # of each cluster, including those none of whose rows are used

    @property
    def df(self) -> int:
        """The design's degrees of freedom: the clusters used, less their strata."""
        used = np.unique(self.cluster)
        return max(1, len(used) - len(np.unique(self.stratum[used])))

    def describe(self) -> str:
        parts = []
        if "weights" in self.columns:
            parts.append(f"weighted by {self.columns['weights']}")
        if "strata" in self.columns:
            parts.append(f"{self.stratum.max() + 1:,} strata of {self.columns['strata']}")
        if "cluster" in self.columns:
            parts.append(f"{len(self.stratum):,} clusters of {self.columns['cluster']}")
        return ", ".join(parts)


def read_weights(values: pd.Series) -> np.ndarray:
    _refuse_blanks(values, "weight")
    weights = as_numbers(values)
    if (negative := weights < 0).any():
        raise MlogitError(
            f"The weight {values.name!r} is negative ({listing(np.unique(weights[negative]), 3)}) "
            f"in rows {listing(values.index[negative], 5)}. If that is a code for missing, drop "
            "those rows."
        )
    return weights


def read_survey(
    data: pd.DataFrame, columns: dict[str, str], used: np.ndarray, counts: np.ndarray
) -> Survey:
    """Read the design of the rows at the positions `used`, which hold `counts` individuals.

    Rows that are not used still show how many clusters were drawn, and so bear on the errors.
    """
    table = select(data, sorted(set(columns.values())))
    weights = np.ones(len(used))
    if "weights" in columns:
        weights = read_weights(table[columns["weights"]].iloc[used])
        weights = weights / np.average(weights, weights=counts)

    units = pd.DataFrame({"strata": 0, "cluster": np.arange(len(data))})
    for role in columns.keys() & {"strata", "cluster"}:
        _refuse_blanks(table[columns[role]].iloc[used], role)
        units[role] = pd.factorize(table[columns[role]], sort=True)[0]  # -1 is a blank
    known = np.flatnonzero((units >= 0).all(axis=1))
    clusters, cluster = merge(units.iloc[known])  # so their numbers may restart in each stratum
    stratum = np.unique(clusters["strata"], return_inverse=True)[1]

    lonely = known[np.bincount(stratum)[stratum[cluster]] == 1]
    if len(lonely) and "strata" in columns:
        raise MlogitError(
            f"Strata {listing(table[columns['strata']].iloc[lonely].unique())} of "
            f"{columns['strata']!r} have one cluster each, so their variance cannot be estimated. "
            "Merge each with a similar stratum."
        )
    if len(lonely):
        raise MlogitError(f"Column {columns['cluster']!r} has one cluster. It needs at least two.")
    return Survey(columns, weights, cluster[known.searchsorted(used)], stratum)


def _refuse_blanks(values: pd.Series, role: str) -> None:
    if values.hasnans:
        raise MlogitError(
            f"The {role} column {values.name!r} is blank in rows "
            f"{listing(values.index[values.isna()], 5)}. Fill those in, or drop the rows."
        )
