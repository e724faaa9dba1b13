"""The covariance of the coefficients over repeated samples, drawn as a survey was drawn.

A weighted or clustered likelihood has the right centre and the wrong width. The right one follows
from how much the clusters' gradients vary within their strata. Draws are rescaled to it as in
Williams and Savitsky (arXiv 1807.11796). All of this is in whitened coordinates, where the
likelihood's own covariance is the identity.
"""

from dataclasses import dataclass

import numpy as np

from .blocks import BLOCK, slices
from .mode import Mode
from .posterior import Posterior
from .prior import normal
from .softmax import probabilities

FEW = 30  # degrees of freedom, below which one cluster's hold on the estimate must be allowed for


@dataclass(frozen=True, eq=False)
class Clusters:
    """The rows of a sample: each one's place in the posterior's x and y, weight and cluster."""

    pattern: np.ndarray
    category: np.ndarray
    weight: np.ndarray
    cluster: np.ndarray
    stratum: np.ndarray  # of each cluster
    df: int


def stretch(posterior: Posterior, mode: Mode, clusters: Clusters) -> np.ndarray:
    """Give the symmetric matrix that takes whitened draws to the design's covariance."""
    _, prior_curvature = posterior.prior.derivatives(mode.b)
    prior_share = mode.root.T @ (prior_curvature - posterior.prior.relaxation(mode.b)) @ mode.root
    spread = _by_jackknife if clusters.df < FEW else _by_linearisation
    variances, axes = np.linalg.eigh(spread(posterior, mode, clusters))
    # Fewer clusters than coefficients say nothing about some directions. Those keep the model's
    # own variance, and the prior's share is added to the others.
    seen = axes[:, variances > 1e-9 * max(1, variances[-1])]
    projection = seen @ seen.T
    covariance = (axes * variances) @ axes.T + projection @ prior_share @ projection
    variances, axes = np.linalg.eigh(covariance + np.eye(len(axes)) - projection)
    return (axes * np.sqrt(variances.clip(0))) @ axes.T


def rescale(b: np.ndarray, mode: Mode, matrix: np.ndarray, df: int, seed: int) -> np.ndarray:
    """Stretch draws around the mode. The variance is only estimated, so they become a Student t."""
    z = np.linalg.solve(mode.root, (b - mode.b[..., None]).reshape(mode.b.size, -1))
    error_of_variance = np.random.default_rng([seed, 3]).chisquare(df, z.shape[1]) / df
    return mode.unwhiten(matrix @ z / np.sqrt(error_of_variance))


def _gradients(
    posterior: Posterior, mode: Mode, clusters: Clusters, rows: np.ndarray
) -> np.ndarray:
    """Give each of these rows' gradient of the log likelihood, by (row, coefficient)."""
    x = posterior.x[clusters.pattern[rows]]
    residuals = -probabilities(x, mode.b[..., None])[..., 0].T
    residuals[np.arange(len(x)), clusters.category[rows]] += 1
    weighted = clusters.weight[rows, None] * residuals[:, 1:]
    return (weighted[:, :, None] * x[:, None]).reshape(len(x), mode.b.size)


def _by_linearisation(posterior: Posterior, mode: Mode, clusters: Clusters) -> np.ndarray:
    """Add up the squares of the clusters' gradients about their strata's means, in blocks."""
    sizes, order = np.bincount(clusters.stratum), np.argsort(clusters.cluster, kind="stable")
    starts = clusters.cluster[order].searchsorted(np.arange(len(clusters.stratum) + 1))
    correction = sizes / (sizes - 1)
    squares, sums = np.zeros((mode.b.size, mode.b.size)), np.zeros((len(sizes), mode.b.size))
    for block in slices(len(clusters.stratum), 8 * BLOCK // mode.b.size):
        stratum = clusters.stratum[block]
        members = order[starts[block.start] : starts[block.start + len(stratum)]]
        totals = np.zeros((len(stratum), mode.b.size))
        for part in slices(len(members), 8 * BLOCK // mode.b.size):
            rows = members[part]
            gradients = _gradients(posterior, mode, clusters, rows)
            np.add.at(totals, clusters.cluster[rows] - block.start, gradients)
        squares += (totals.T * correction[stratum]) @ totals
        np.add.at(sums, stratum, totals)
    return mode.root.T @ (squares - (sums.T * correction / sizes) @ sums) @ mode.root


def _by_jackknife(posterior: Posterior, mode: Mode, clusters: Clusters) -> np.ndarray:
    """Leave out each cluster in turn, scale up the rest of its stratum, and take a Newton step."""
    total = np.zeros((mode.b.size, mode.b.size))
    for stratum in np.unique(clusters.stratum[clusters.cluster]):
        members = np.flatnonzero(clusters.stratum == stratum)
        scale_up = len(members) / (len(members) - 1)
        whole_gradient, whole_curvature = _derivatives(posterior, mode, clusters, members)
        for cluster in members:
            gradient, curvature = _derivatives(posterior, mode, clusters, np.array([cluster]))
            left = np.eye(len(total)) - scale_up * curvature + (scale_up - 1) * whole_curvature
            values, axes = np.linalg.eigh(left)
            pull = scale_up * (whole_gradient / len(members) - gradient)
            step = axes @ (pull @ axes / values.clip(0.01))  # 0 if only this cluster informs it
            total += np.outer(step, step) / scale_up
    return total


def _derivatives(
    posterior: Posterior, mode: Mode, clusters: Clusters, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the gradient and curvature of some clusters' log likelihood, whitened."""
    rows = np.flatnonzero(np.isin(clusters.cluster, chosen))
    y = np.eye(posterior.y.shape[1])[clusters.category[rows]] * clusters.weight[rows, None]
    part = Posterior(posterior.x[clusters.pattern[rows]], y, normal(np.inf, posterior.shape))
    gradient, curvature = part.derivatives(mode.b)
    return gradient @ mode.root, mode.root.T @ curvature @ mode.root
