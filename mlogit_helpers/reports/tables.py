"""Summarise draws and label the result."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..errors import MlogitError

type Axes = list[tuple[str, pd.Index]]  # the name and labels of each axis before the draws


@dataclass(frozen=True)
class Summariser:
    """A function that replaces an array's last axis, the draws, by the named columns."""

    columns: list[str]
    apply: Callable[[np.ndarray], np.ndarray]


def tails(prob: float) -> np.ndarray:
    """Give the cumulative probabilities of a central interval's ends."""
    if not isinstance(prob, float | np.floating) or not 0 < prob < 1:
        raise MlogitError(f"prob must be between 0 and 1, such as 0.95, not {prob!r}.")
    return np.array([1 - prob, 1 + prob]) / 2


def posterior(prob: float) -> Summariser:
    """Summarise by the mean, the median and a central interval."""
    probs = np.insert(tails(prob), 1, 0.5)
    return Summariser(["mean", "lower", "median", "upper"], partial(_mean_and_quantiles, probs))


def _mean_and_quantiles(probs: np.ndarray, draws: np.ndarray) -> np.ndarray:
    ordered = np.sort(draws)  # several times faster than np.quantile, with the same result
    place = probs * (draws.shape[-1] - 1)
    below = ordered[..., np.floor(place).astype(int)]
    above = ordered[..., np.ceil(place).astype(int)]
    quantiles = below + place % 1 * (above - below)
    return np.concatenate([draws.mean(axis=-1, keepdims=True), quantiles], axis=-1)


def ends(table: pd.DataFrame, shape: tuple[int, ...]) -> np.ndarray:
    """Give a table's lower end, median or estimate, and upper end, along the last axis."""
    middle = "median" if "median" in table else "estimate"
    return table[["lower", middle, "upper"]].to_numpy().reshape(*shape, 3)


def product(*axes: tuple[str, Iterable]) -> pd.MultiIndex:
    """Index every combination of the named labels, keeping their order."""
    levels = [pd.Index(labels, tupleize_cols=False) for _, labels in axes]
    codes = np.indices([len(level) for level in levels]).reshape(len(axes), -1)
    return pd.MultiIndex(levels, codes, names=[name for name, _ in axes])


def index_of(axes: Axes) -> pd.Index:
    """Index the axes as `product` does, but a single one plainly."""
    index = product(*axes)
    return index if len(axes) > 1 else index.levels[0]


def unclashed(name: Hashable) -> Hashable:
    """Keep a name of the user's apart from those of the package's own axes."""
    return f"{name}_" if name in ("category", "term", "chain", "draw") else name


def crossed(rows: pd.Index, categories: pd.Index) -> pd.MultiIndex:
    """Index every category within each of the user's rows, whose labels may repeat."""
    if isinstance(rows, pd.MultiIndex):
        levels, codes = list(rows.levels), list(rows.codes)
    else:
        code, level = rows.factorize()
        levels, codes = [level], [code]
    codes = [np.repeat(code, len(categories)) for code in codes]
    codes.append(np.tile(np.arange(len(categories)), len(rows)))
    names = [*map(unclashed, rows.names), "category"]
    return pd.MultiIndex([*levels, categories], codes, names=names, verify_integrity=False)


class LiteralFrame(pd.DataFrame):
    """A DataFrame whose HTML tells Jupyter not to typeset labels such as $5-$10 as math."""

    @property
    def _constructor(self) -> type[pd.DataFrame]:
        return LiteralFrame

    def _repr_html_(self) -> str | None:
        with pd.option_context("display.html.use_mathjax", False):
            return super()._repr_html_()


def frame(values: np.ndarray | list, index: pd.Index, columns: Iterable) -> pd.DataFrame:
    """Label an array whose last axis holds the columns."""
    table = pd.DataFrame(np.reshape(values, (len(index), len([*columns]))), index, columns)
    levels = [*getattr(index, "levels", [index]), table.columns]
    labels = [label for level in levels if level.dtype.kind == "O" for label in level]
    mathlike = any("$" in label or "\\" in label for label in labels if isinstance(label, str))
    return LiteralFrame(table) if mathlike else table


def summarised(values: np.ndarray, axes: Axes, summarise: Summariser) -> pd.DataFrame:
    """Make the table of an array of draws whose other axes have these labels."""
    return frame(summarise.apply(values), index_of(axes), summarise.columns)
