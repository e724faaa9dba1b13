"""Figures of predictive checks."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..results import Fit
from . import style
from .draws import require_draws

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_predictive_check(
    fit: Fit, by: str | pd.Series | None = None, prob: float = 0.95
) -> "Figure":
    """Draw :meth:`Fit.predictive_check`: observed counts over the range of simulated ones.

    Examples
    --------
    >>> [ax.get_title() for ax in mh.plot_predictive_check(students_fit, by="ses").axes]
    ['ses: low', 'ses: middle', 'ses: high']
    """
    require_draws(fit)
    table = fit.predictive_check(by, prob)
    titles = ["all individuals"]
    if by is not None:
        titles = [f"{table.index.names[0]}: {style.wrap(g, 99)}" for g in table.index.levels[0]]
    values = table[["observed", "lower", "median", "upper"]].to_numpy().reshape(len(titles), -1, 4)
    colours = list(style.category_colours(fit.categories).values())
    place = np.arange(len(fit.categories))

    source = "Prior" if fit.sampler == "prior" else "Posterior"
    heading = f"{source} predictive check of {fit.design.outcome}"
    columns = style.columns_beside(fit.categories, len(titles))
    height = 0.8 + 0.3 * style.lines_of(fit.categories)
    with style.panels(titles, columns, height, heading, sharey=True) as (figure, axes):
        for ax, group in zip(axes, values, strict=True):
            observed, lower, median, upper = group.T
            bars = ax.hlines(place, lower, upper, color=colours, linewidth=9, alpha=0.5)
            ax.vlines(median, place - 0.25, place + 0.25, color=colours, linewidth=2)
            dots = ax.scatter(observed, place, color="black", s=25, zorder=3)
            style.label_rows(ax, fit.categories)
            ax.locator_params(axis="x", nbins=3, integer=True)
        style.label_bottom(axes, "individuals")
        style.legend(figure, [dots, bars], ["observed", f"{style.percent(prob)} of simulations"])
    return figure


def plot_calibration(fit: Fit, bins: int | None = None, prob: float = 0.95) -> "Figure":
    """Draw :meth:`Fit.calibration`: observed against predicted shares, for each category.

    Examples
    --------
    >>> len(mh.plot_calibration(students_fit).axes)
    3
    """
    require_draws(fit)
    table, colours = fit.calibration(bins, prob), style.category_colours(fit.categories)
    columns = 2 if len(colours) in (2, 4) else 3
    heading = f"Calibration of {fit.design.outcome}"
    with style.panels(fit.categories, columns, 2.3, heading) as (figure, axes):
        for k, (ax, colour) in enumerate(zip(axes, colours.values(), strict=True)):
            part = table[table.index.codes[0] == k]
            bars = ax.vlines(
                part["predicted"], part["lower"], part["upper"], colour, alpha=0.5, linewidth=5
            )
            dots = ax.scatter(part["predicted"], part["observed"], color="black", s=18, zorder=3)
            ax.axline((0, 0), slope=1, color="0.4", linewidth=1, linestyle="--")
            ax.locator_params(nbins=3, steps=[1, 2, 3, 4, 5, 10], min_n_ticks=3)
        figure.supylabel("observed share")
        style.label_bottom(axes, "predicted share")
        style.legend(figure, [dots, bars], ["observed", f"{style.percent(prob)} of simulations"])
    return figure
