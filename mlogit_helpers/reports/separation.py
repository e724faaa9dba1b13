"""Name what is separated in the data, and refuse or warn accordingly."""

from collections import defaultdict

import numpy as np

from ..design.build import Design
from ..design.columns import is_factor
from ..design.patterns import merge, tally
from ..errors import MlogitError, listing, warn
from ..model.posterior import Posterior
from ..model.separation import overlaps, separating_directions

MOST_NAMED = 6


def check(design: Design, posterior: Posterior, start: np.ndarray) -> str | None:
    """Say what is separated, if anything. `start` is a point near the mode."""
    found = _empty_cells(design)
    if not found and not overlaps(posterior, start):
        found = _directions(design, posterior)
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
    for term in design.encoding.terms:
        columns = [name for name in design.patterns if name in term.columns]
        only_factors = all(is_factor(design.patterns[name]) for name in columns)
        if not only_factors or any(smaller < term.columns for smaller in named):
            continue
        cells, cell = merge(design.patterns[columns])
        shape = len(cells), len(design.categories)
        counts = tally(cell[design.pattern], design.codes, design.counts, shape)
        for i, k in np.argwhere(counts == 0):
            where = " and ".join(f"{name} = {listing([cells[name].iloc[i]])}" for name in columns)
            found.append(f"category {listing([design.categories[k]])} never occurs where {where}")
            named.append(term.columns)
    return found


def _directions(design: Design, posterior: Posterior) -> list[str]:
    """Name the categories and design columns that the separating directions involve."""
    spread = np.ptp(design.x, axis=0) if len(design.x) > 1 else 1
    labels, names = design.categories.tolist(), design.names
    involved: dict[object, list[str]] = defaultdict(list)
    for direction in separating_directions(posterior.x, posterior.y):
        size = np.abs(direction @ design.basis.matrix.T) * spread
        for k, j in np.argwhere(size > 1e-6 * size.max()):
            if names[j] not in involved[labels[k]]:
                involved[labels[k]].append(names[j])
    return [f"category {k!r} along {listing(terms, MOST_NAMED)}" for k, terms in involved.items()]
