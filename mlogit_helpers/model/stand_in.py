"""A small data set whose posterior has nearly the shape of a large one's.

Let p be each row's probabilities at the maximum likelihood estimate. Up to a constant, minus the
log likelihood at b is the sum over rows of n KL(p || probabilities at b). No term is negative and
none involves the outcome, so a weighted sample of the rows, with the expected counts n p in place
of the observed ones, can stand in for them all.
"""

from dataclasses import replace

import numpy as np

from .blocks import for_each_row
from .mode import Mode
from .posterior import Posterior
from .softmax import probabilities, with_zeros
from .thinning import choose

PROBES = 32  # draws from the normal approximation, under which the rows are scored


def importance(posterior: Posterior, mode: Mode, rng: np.random.Generator) -> np.ndarray:
    """Score each row by its share of the posterior's curvature, plus its share of the skew."""
    steps = with_zeros(
        mode.unwhiten(rng.standard_normal((mode.b.size, PROBES))) - mode.b[..., None]
    )

    def block(rows: slice) -> np.ndarray:
        p, moves = probabilities(posterior.x[rows], mode.b[..., None]), posterior.x[rows] @ steps
        size = np.abs(moves - (p * moves).sum(axis=0))
        second = p * size * size
        return np.c_[second.sum(axis=(0, 2)), (second * size).sum(axis=(0, 2))]

    moments = for_each_row(block, len(posterior.x), 4 * len(steps) * PROBES, "Choosing rows")
    moments = posterior.n[:, None] * moments.clip(1e-100)
    return (moments / moments.sum(axis=0)).sum(axis=1)


def select(
    posterior: Posterior,
    estimate: np.ndarray,
    scores: np.ndarray,
    size: int,
    rng: np.random.Generator,
) -> Posterior:
    """Keep `size` rows, each with a chance in proportion to its score, and scale up its counts."""
    kept, chance = choose(scores, size, rng)
    x = posterior.x[kept]
    expected = posterior.n[kept] * probabilities(x, estimate[..., None])[..., 0]
    return replace(posterior, x=x, y=(expected / chance).T)


def matched(small: Mode, full: Mode) -> Mode:
    """Turn the stand-in's root, so that a z means the same place there as in the full posterior.

    Every root matches centres and widths. The symmetric one also keeps skews pointing their way.
    """
    axes, widths, _ = np.linalg.svd(np.linalg.solve(full.root, small.root))
    return Mode(small.b, full.root @ (axes * widths) @ axes.T)
