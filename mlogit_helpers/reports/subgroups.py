"""Split the individuals of a design into groups, for effects and checks `by` something."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..design.build import Design
from ..design.columns import is_factor
from ..design.patterns import merge, quantiles, tally
from ..errors import MlogitError, listing
from .tables import Axes, unclashed

MOST_VALUES = 10  # a numeric column with more is cut at its quartiles
MAX_GROUPS = 1000

type By = str | pd.Series | list | tuple | None


@dataclass(frozen=True, eq=False)
class Subgroups:
    """Each distinct (group, pattern) pair, in order of group, with its counts by category."""

    axis: Axes  # the name and labels of the groups; empty if ungrouped
    group: np.ndarray
    pattern: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return int(self.group[-1]) + 1


def only_one(by: By) -> str | pd.Series | None:
    """Take the one thing to group by out of its list, if it came in one as for `groupby`."""
    if not isinstance(by, list | tuple):
        return by
    if len(by) != 1:
        raise MlogitError(
            f"by takes one predictor, not a list of {len(by):,}. Choose one, or combine them "
            "in a single column."
        )
    return by[0]


def split(design: Design, by: By) -> Subgroups:
    by = only_one(by)
    if by is None:
        return Subgroups([], np.zeros(len(design.x), dtype=int), np.arange(len(design.x)), design.y)
    values = _per_row(design, by)
    if not is_factor(values) and values.dtype.kind in "iuf" and values.nunique() > MOST_VALUES:
        group, edges = quantile_bins(values.to_numpy(dtype=float), design.counts, 4)
        labels = pd.IntervalIndex.from_breaks([-np.inf, *edges, np.inf])
    else:
        group, found = pd.factorize(values, sort=True)
        labels = pd.Index(found.tolist(), tupleize_cols=False)
    if len(labels) > MAX_GROUPS:
        raise MlogitError(
            f"by has {len(labels):,} groups; the limit is {MAX_GROUPS:,}. Merge some."
        )
    pairs, position = merge(pd.DataFrame({"group": group, "pattern": design.pattern}))
    y = tally(position, design.codes, design.counts, (len(pairs), len(design.categories)))
    name = "group" if values.name is None else unclashed(values.name)
    return Subgroups(
        [(str(name), labels)], pairs["group"].to_numpy(), pairs["pattern"].to_numpy(), y
    )


def quantile_bins(x: np.ndarray, counts: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut x into about equally full bins, none empty. Give each value's bin and the inner edges."""
    cuts = quantiles(x, counts, np.arange(1, bins) / bins)
    used, position = np.unique(cuts.searchsorted(x), return_inverse=True)
    return position, cuts[used[:-1]]


def _per_row(design: Design, by: str | pd.Series) -> pd.Series:
    if not isinstance(by, pd.Series):
        if not isinstance(by, str) or by not in design.patterns:
            raise MlogitError(
                f"by must be a predictor ({listing(design.patterns)}) or a Series, not {by!r}. "
                "The fit keeps no other columns: pass one as by=data[name]."
            )
        return design.rows[by]
    if by.index.is_unique and not by.index.equals(design.rows.index):
        by = by.reindex(design.rows.index)
    if by.hasnans or not by.index.equals(design.rows.index):
        raise MlogitError(
            "by must have one value, not blank, for each row that the fit used, under the same "
            "index. Fill its blanks, or reset a repeating index before fitting."
        )
    return by
