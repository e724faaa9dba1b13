"""Figures of predicted probabilities and of effects on them."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..design.build import Design
from ..design.levels import levels_of, with_levels
from ..errors import MlogitError
from ..reports.predictions import fixed_values
from ..reports.subgroups import only_one
from ..results import Fit, MleFit
from . import style
from .draws import choose_terms

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_POINTS = 500
MOST_GROUPS = 12


def plot_probabilities(
    fit: Fit | MleFit,
    x: str | None = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    prob: float = 0.95,
    observations: bool | None = None,
) -> "Figure":
    """Draw each category's probability along a predictor, from :meth:`Fit.predict_along`.

    Parameters
    ----------
    x, by : str, optional
        The predictor to vary, numeric or factor, and one to draw a curve for each level of.
        Without `x`, the first numeric predictor is drawn by the first factor of few levels.
    at : dict, optional
        Values at which to hold other predictors. The figure states the values used.
    prob : float
        The width of the intervals.
    observations : bool, optional
        Along a numeric `x`, show up to 500 individuals, jittered just above 1 in their own
        category's panel and just below 0 in the others. By default, for up to three categories.

    Examples
    --------
    >>> figure = mh.plot_probabilities(students_fit, "write", by="ses", prob=0.5)
    >>> [ax.get_title() for ax in figure.axes]
    ['academic', 'general', 'vocation']
    """
    design, by, at = fit.design, only_one(by), fixed_values(at)
    if x is None:
        x, by = _default_axes(design, by, at)
    table = fit.predict_along(x, by, at, prob)
    groups = [None] if by is None else list(table.index.levels[0])
    values, numeric = table.index.levels[-2], levels_of(design.patterns[x]) is None
    shape = len(groups), len(values), len(design.categories)
    heading = f"Probability of each {design.outcome}: {_what(fit, prob)}"
    if table.attrs["held"]:
        heading += f"\nHeld at {table.attrs['held']}"
    few_categories = len(design.categories) <= 3
    if observations is None:
        observations = few_categories

    if numeric:
        height, columns = 2.0, 1 if few_categories else 3
    else:
        height = _height(values, len(groups))
        columns = style.columns_beside(values, len(design.categories))
    draw = _curves if numeric else _dots
    layout = style.panels(design.categories, columns, height, heading, sharex=True, sharey=True)
    with layout as (figure, axes):
        for k, ax in enumerate(axes):
            ends, colours = _ends(table, shape)[:, :, k], _colours(design, k, by, groups)
            handles = draw(ax, values, ends, colours)
            if numeric and observations:
                _observations(ax, design, k, x, by, dict(zip(groups, colours, strict=True)))
        if numeric:
            figure.supylabel("probability")
        else:
            axes[0].set_xlim(0, None)
            figure.supylabel(x)
        style.label_bottom(axes, x if numeric else "probability")
        if by is not None:
            style.legend(figure, handles, groups, by)
    return figure


def plot_marginal_effects(
    fit: Fit | MleFit,
    by: str | pd.Series | None = None,
    prob: float = 0.95,
    terms: Sequence[str] | None = None,
) -> "Figure":
    """Draw :meth:`Fit.marginal_effects`, a panel for each term since their units differ.

    Examples
    --------
    >>> [ax.get_title() for ax in mh.plot_marginal_effects(students_fit).axes]
    ['ses[T.middle]', 'ses[T.high]', 'write']
    """
    table, categories = fit.marginal_effects(prob, by), fit.design.categories
    names = list(table.index.levels[-1])
    terms = choose_terms(terms, names, names)
    groups = [None] if by is None else list(table.index.levels[0])
    ends = _ends(table, (len(groups), len(categories), len(names)))
    colours = _colours(fit.design, slice(None), by, groups)

    heading = f"Average marginal effects: {_what(fit, prob)}"
    columns = style.columns_beside(categories, len(terms))
    layout = style.panels(terms, columns, _height(categories, len(groups)), heading, sharey=True)
    with layout as (figure, axes):
        for ax, term in zip(axes, terms, strict=True):
            handles = _dots(ax, categories, ends[:, :, names.index(term)], colours)
            ax.axvline(0, color="0.4", linewidth=1, linestyle="--")
            ax.locator_params(axis="x", nbins=3)
            if np.isnan(ends[:, :, names.index(term)]).all():
                ax.set_xticks([])
                ax.text(0.5, 0.5, "no slope", ha="center", transform=ax.transAxes)
        style.label_bottom(axes, "change in probability")
        if by is not None:
            style.legend(figure, handles, groups, table.index.names[0])
    return figure


def _default_axes(design: Design, by: str | None, at: Mapping) -> tuple[str, str | None]:
    columns, levelled = design.patterns, with_levels(design.patterns)
    names = sorted((c for c in columns if c != by), key=lambda c: (c in levelled, c in at))
    if not names:
        raise MlogitError("The model has no predictor to draw along. Use predict().")
    if by is None:
        for name in names[1:]:
            if name in levelled and name not in at and columns[name].nunique() <= 5:
                return names[0], name
    return names[0], by


def _what(fit: Fit | MleFit, prob: float) -> str:
    if isinstance(fit, MleFit):
        return f"estimates and {style.percent(prob)} confidence intervals"
    source = "prior" if fit.sampler == "prior" else "posterior"
    return f"{source} medians and {style.percent(prob)} intervals"


def _ends(table: pd.DataFrame, shape: tuple[int, ...]) -> np.ndarray:
    middle = "median" if "median" in table else "estimate"
    return table[["lower", middle, "upper"]].to_numpy().reshape(*shape, 3)


def _colours(design: Design, category: int | slice, by: object, groups: list) -> list:
    if len(groups) > MOST_GROUPS:
        raise MlogitError(
            f"A figure can tell {MOST_GROUPS} groups apart, not {len(groups)}. Merge some."
        )
    own = list(style.category_colours(design.categories).values())[category]
    return [own] if by is None else style.group_colours(len(groups))


def _height(labels: Sequence, groups: int) -> float:
    return 0.8 + max(0.25 * style.lines_of(labels), (0.2 + 0.12 * groups) * len(labels))


def _curves(ax: "Axes", x: Sequence, ends: np.ndarray, colours: list) -> list:
    lines = []
    for group, colour, dashes in zip(ends, colours, itertools.cycle(["-", "--", "-.", ":"])):
        ax.fill_between(x, group[:, 0], group[:, 2], color=colour, alpha=0.2, linewidth=0)
        lines += ax.plot(x, group[:, 1], dashes, color=colour)
    return lines


def _dots(ax: "Axes", labels: Sequence, ends: np.ndarray, colours: list) -> list:
    dots = []
    for i, (group, colour, marker) in enumerate(zip(ends, colours, itertools.cycle("os^Dv"))):
        place = np.arange(len(labels)) + 0.7 * ((i + 0.5) / len(ends) - 0.5)
        ax.hlines(place, group[:, 0], group[:, 2], color=colour, linewidth=2)
        dots.append(ax.scatter(group[:, 1], place, color=colour, marker=marker, s=25, zorder=3))
    style.label_rows(ax, labels)
    return dots


def _observations(
    ax: "Axes", design: Design, k: int, x: str, by: str | None, colours: dict
) -> None:
    rng = np.random.default_rng(0)
    people = rng.choice(design.n_obs, min(design.n_obs, MOST_POINTS), replace=False)
    rows = design.rows.iloc[np.cumsum(design.counts).searchsorted(people, "right")]
    jitter = rng.uniform(0.02, 0.12, len(rows))
    height = np.where(rows[design.outcome].cat.codes == k, 1 + jitter, -jitter)
    shades = [colours.get(group, "0.6") for group in (rows[by] if by else [None] * len(rows))]
    ax.scatter(rows[x], height, color=shades, s=7, alpha=0.6, linewidths=0)
    ax.set_yticks([0, 0.5, 1])
