"""Compare models' scores, row by row or group by group."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..design.build import Design
from ..errors import MlogitError

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDData


def align(designs: Mapping[str, Design]) -> dict[str, np.ndarray]:
    """Give the order that lines each design's individuals up with the first's."""
    first_name, first = next(iter(designs.items()))
    orders = {}
    for name, design in designs.items():
        rows = _matching_rows(first, design)
        if rows is None:
            raise MlogitError(
                f"{first_name!r} ({first.describe()}) and {name!r} ({design.describe()}) differ in "
                "their rows, outcome or values, so their scores cannot be compared. Fit both to "
                "one DataFrame, after dropping the rows with a blank in any column that either "
                "uses."
            )
        place = np.argsort(rows)  # of each of this design's rows, among the first's
        orders[name] = np.argsort(np.repeat(place, design.counts), kind="stable")
    return orders


def rank(scores: Mapping[str, "ELPDData"], orders: Mapping[str, np.ndarray] | None) -> pd.DataFrame:
    """Compare scores, putting their entries in these orders unless they are lined up already."""
    import arviz_stats
    import xarray as xr

    aligned = {}
    for name, score in scores.items():
        elpd = score.elpd_i.to_numpy()
        aligned[name] = replace(score, elpd_i=xr.DataArray(elpd[orders[name]] if orders else elpd))
    return arviz_stats.compare(aligned, round_to="none")


def _matching_rows(first: Design, other: Design) -> np.ndarray | None:
    """Find each of the first design's rows in the other, or give None if the two differ."""
    if len(first.rows) != len(other.rows):
        return None
    labels, _ = pd.factorize(first.rows.index.append(other.rows.index))
    mine, theirs = labels.reshape(2, -1)
    order = np.empty(len(mine), dtype=int)
    order[np.argsort(mine, kind="stable")] = np.argsort(theirs, kind="stable")

    pairs = [(mine, theirs), (first.counts, other.counts)]
    pairs.append((first.rows[first.outcome], other.rows[other.outcome]))
    pairs += [(first.rows[name], other.rows[name]) for name in first.patterns if name in other.rows]
    same = all(np.array_equal(np.asarray(a), np.asarray(b)[order]) for a, b in pairs)
    return order if same else None
