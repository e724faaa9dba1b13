"""Detect separation: a direction in which the likelihood rises for ever.

The margin of an observed category over another is the difference of their linear predictors.
Data are separated if some coefficients make no margin negative and at least one positive, which
a linear programme decides. Most data are cleared sooner, by a proof that none exist.
"""

from dataclasses import replace

import numpy as np

from ..errors import MlogitError
from .mode import climb
from .posterior import Posterior
from .prior import normal
from .softmax import probabilities, with_zeros

MOST_DIRECTIONS = 5
INFEASIBLE = 2  # linprog's status


def overlaps(posterior: Posterior, b: np.ndarray) -> bool:
    """Try to prove that the data are not separated, starting near the mode.

    To first order, a Newton step multiplies each probability by 1 + change, and the new values
    solve the likelihood equations exactly. Positive solutions exist only without separation.
    """
    flat = replace(posterior, prior=normal(np.inf, posterior.shape))
    for _ in range(12):
        gradient, curvature = flat.derivatives(b)
        values, vectors = np.linalg.eigh(curvature)
        if values[0] < 1e-11 * values[-1]:  # the step would be rounding error
            return False
        step = (vectors @ (gradient @ vectors / values)).reshape(b.shape)
        shift = with_zeros(step) @ flat.x.T
        change = shift - (probabilities(flat.x, b[..., None])[..., 0] * shift).sum(axis=0)
        if change.min() > -0.5:
            return True
        b = climb(flat, b, step)
    return False


def separating_directions(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Find directions, as (category, column) arrays, that each separate something new."""
    row, observed = np.nonzero(y)
    x = x[row]
    undecided = np.arange(y.shape[1]) != observed[:, None]
    directions: list[np.ndarray] = []
    while undecided.any() and len(directions) < MOST_DIRECTIONS:
        direction = _sparsest_direction(x, observed, undecided)
        if direction is None:
            break
        directions.append(direction)
        margins = _margins(x, observed, direction)
        undecided &= margins <= 1e-6 * margins[undecided].max()
    return directions


def _margins(x: np.ndarray, observed: np.ndarray, direction: np.ndarray) -> np.ndarray:
    mu = x @ direction.T
    return mu[np.arange(len(x)), observed, None] - mu


def _sparsest_direction(
    x: np.ndarray, observed: np.ndarray, undecided: np.ndarray
) -> np.ndarray | None:
    """Minimise sum |b| so that no margin is negative and the undecided ones average 1.

    Only a few margins bind, so the programme starts with none and adds those that are violated.
    """
    from scipy import optimize, sparse

    identity = np.eye(undecided.shape[1])
    share = identity[observed] * undecided.sum(axis=1, keepdims=True) - undecided
    mean_margin = (share.T @ x).ravel() / undecided.sum()
    size = mean_margin.size
    included = np.zeros_like(undecided)
    constraints = sparse.csr_array((0, size))
    while True:
        solution = optimize.linprog(  # b is the difference of two non-negative parts
            np.ones(2 * size),
            A_ub=sparse.hstack([-constraints, constraints]),
            b_ub=np.zeros(constraints.shape[0]),
            A_eq=[np.r_[mean_margin, -mean_margin]],
            b_eq=[1],
        )
        if solution.status == INFEASIBLE:
            return None
        if not solution.success:
            raise MlogitError(
                f"Could not decide whether the data are separated ({solution.message}). "
                "Remove predictors that nearly repeat each other."
            )
        direction = (solution.x[:size] - solution.x[size:]).reshape(len(identity), -1)
        margins = _margins(x, observed, direction)
        i, k = np.nonzero((margins < -1e-9 * np.abs(direction).max()) & ~included)
        if not len(i):
            return direction
        pick = np.argsort(margins[i, k])[np.linspace(0, len(i) - 1, 2 * size + 50).astype(int)]
        i, k = i[np.unique(pick)], k[np.unique(pick)]
        included[i, k] = True
        added = (identity[observed[i]] - identity[k])[:, :, None] * x[i, None]
        constraints = sparse.vstack([constraints, sparse.csr_array(added.reshape(len(i), -1))])
