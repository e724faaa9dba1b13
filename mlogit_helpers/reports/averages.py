"""Average a quantity over the individuals, within each draw, without visiting every row in each.

From draw to draw, an average over a large sample of the rows moves just as the full average does.
It is only offset. So all rows are used under a few draws, which measures that offset and shows
whether the sample is large enough, and the sample alone is used under the rest.
"""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..design.build import Design
from ..model.fitted import Model
from ..model.thinning import choose
from .subgroups import Subgroups

ROWS = 30_000  # in the first sample; it is rarely too few, and takes about a second
CHECKED_DRAWS = 100

type Total = Callable[[Model, pd.DataFrame, np.ndarray], np.ndarray]


def over_groups(total: Total, model: Model, patterns: pd.DataFrame, split: Subgroups) -> np.ndarray:
    """Average within each group, whose axes come first. A group with nobody in it gets NaN."""
    by_group = {}
    for group in np.unique(split.group):
        members = split.group == group
        weights = split.weight[members] * split.y[members].sum(axis=1)
        used, position = np.unique(split.pattern[members], return_inverse=True)
        by_group[group] = average(total, model, patterns.iloc[used], np.bincount(position, weights))
    nobody = np.full_like(by_group[split.group[0]], np.nan)
    values = [by_group.get(group, nobody) for group in range(math.prod(split.shape))]
    return np.reshape(values, split.shape + nobody.shape)


def mean_probabilities(
    design: Design, model: Model, rows: pd.DataFrame, share: np.ndarray
) -> np.ndarray:
    """Average the probabilities over rows of predictors, by (category, draw)."""
    x = design.encoding.matrix(rows)

    def block(rows: slice, draws: slice) -> np.ndarray:
        return share[rows] @ model.take(draws).probabilities(x[rows])

    return model.sum_over_rows(block, len(x), "Averaging")


def average(total: Total, model: Model, rows: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
    """Give total(model, rows, each row's share of the individuals), whose last axis is draws."""
    share = counts / counts.sum()
    if len(rows) < 2 * ROWS or model.n_draws < 4 * CHECKED_DRAWS or not model.is_sample:
        return total(model, rows, share)

    checked = model.spaced(CHECKED_DRAWS)
    exact = total(model.take(checked), rows, share)
    size, rng = ROWS, np.random.default_rng(0)
    while 2 * size <= len(rows):
        kept, chance = choose(share, size, rng)
        rough = total(model, rows.iloc[kept], share[kept] / chance)
        if _follows(rough[..., checked], exact, model.n_draws):
            return rough + (exact - rough[..., checked]).mean(axis=-1, keepdims=True)
        size *= 4
    return total(model, rows, share)


def _follows(rough: np.ndarray, exact: np.ndarray, n_draws: int) -> bool:
    """Say whether, but for an offset, the errors that `rough` adds are under the Monte Carlo's.

    That is about 1 / sqrt(n_draws) posterior sds for a mean, and 0.7 times as much for an sd.
    Noise in single draws mostly cancels: twice as much leaves the offset within 0.2 times.
    """
    allowed = exact.std(axis=-1) / np.sqrt(n_draws)
    noise = (exact - rough).std(axis=-1)
    change_of_sd = np.abs(exact.std(axis=-1) - rough.std(axis=-1))
    return not ((noise > 2 * allowed) | (change_of_sd > 0.5 * allowed)).any()
