"""Name what is separated in the data, and refuse or warn accordingly."""

from collections import defaultdict

import numpy as np

from ..design.build import Design
from ..design.formula import Term
from ..design.levels import with_levels
from ..design.patterns import merge, tally
from ..errors import MlogitError, listing, warn
from ..model.mode import Mode
from ..model.posterior import Posterior
from ..model.separation import Undecided, find_directions

MOST_NAMED = 6


def check(design: Design, posterior: Posterior, nearly_flat: Mode) -> str | None:
    """Say what is separated, if anything."""
    try:
        found = _empty_cells(design) or _name(design, find_directions(posterior, nearly_flat))
    except Undecided:
        doubt = "Could not decide whether the data are separated."
        if posterior.prior.is_flat:
            raise MlogitError(f"{doubt} Use mh.fit with its default prior.") from None
        warn(f"{doubt} Check that the results hold under another prior scale.")
        return None
    if not found:
        return None

    separation = "; ".join(found[:MOST_NAMED])
    if len(found) > MOST_NAMED:
        separation += f"; and {len(found) - MOST_NAMED:,} more"
    if posterior.prior.is_flat:
        raise MlogitError(
            f"Separation: {separation}. No maximum likelihood estimate exists, and a flat prior "
            "gives no posterior. Use mh.fit with its default prior, or merge levels."
        )
    warn(
        f"Separation: {separation}. The data bound these coefficients on one side only, "
        "so their size rests on the prior. Try other prior scales, or merge levels."
    )
    return separation


def _empty_cells(design: Design) -> list[str]:
    """Name the commonest separation, which needs no search: a category absent from a level."""
    found: list[str] = []
    named: list[frozenset[str]] = []
    patterns = design.encoding.with_comparisons(design.patterns)
    for term in design.encoding.terms:
        columns = [name for name in patterns if name in term.columns]
        if not columns or len(with_levels(patterns[columns])) < len(columns):
            continue
        cells, cell = merge(patterns[columns])
        if _width(design, term) < len(cells) or any(smaller < term.columns for smaller in named):
            continue
        shape = len(cells), len(design.categories)
        counts = tally(cell[design.pattern], design.codes, design.counts, shape)
        for i, k in np.argwhere(counts == 0):
            where = " and ".join(f"{name} = {_level(cells[name].iloc[i])}" for name in columns)
            found.append(f"category {listing([design.categories[k]])} never occurs where {where}")
            named.append(term.columns)
    return found


def _width(design: Design, term: Term) -> int:
    """Count the design columns of a term and those inside it: one for each cell, if it is whole."""
    return sum(len(t.positions) for t in design.encoding.terms if t.columns <= term.columns)


def _name(design: Design, directions: list[np.ndarray]) -> list[str]:
    """Name the categories and design columns that the separating directions involve."""
    spread = np.ptp(design.x, axis=0) if len(design.x) > 1 else 1
    labels, names = design.categories.tolist(), design.names
    involved: dict[object, list[str]] = defaultdict(list)
    for direction in directions:
        size = np.abs(direction @ design.basis.matrix.T) * spread
        for k, j in np.argwhere(size > 1e-6 * size.max()):
            if names[j] not in involved[labels[k]]:
                involved[labels[k]].append(names[j])
    return [f"category {k!r} along {listing(terms, MOST_NAMED)}" for k, terms in involved.items()]


def _level(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else listing([value])
