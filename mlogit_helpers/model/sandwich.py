"""The covariance of the coefficients over repeated samples, drawn as a survey was drawn.

A weighted or clustered likelihood has the right centre and the wrong width. The right one follows
from how much the clusters' gradients vary within their strata, and draws are stretched to it, as
in Williams and Savitsky (arXiv 1807.11796). The prior must not be stretched with them, so it is
squeezed by as much before sampling.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from .blocks import BLOCK, slices
from .mode import Mode
from .posterior import Posterior
from .prior import PriorDensity, normal
from .softmax import probabilities

LEAST_DESIGN_EFFECT = 0.05  # a smaller one is taken for a direction that the clusters miss
FEW = 30  # degrees of freedom, below which one cluster's hold on the estimate must be allowed for


@dataclass(frozen=True, eq=False)
class Clusters:
    """The rows of a sample: each one's place in the posterior's x and y, weight and cluster."""

    pattern: np.ndarray
    category: np.ndarray
    count: np.ndarray
    weight: np.ndarray  # of each of those individuals
    cluster: np.ndarray
    stratum: np.ndarray  # of each cluster
    df: int


@dataclass(frozen=True, eq=False)
class Stretch:
    """The linear map that gives the likelihood its right width, around its centre."""

    centre: np.ndarray
    matrix: np.ndarray

    def squeezed(self, prior: PriorDensity) -> PriorDensity:
        """Give the prior that becomes this one when it is stretched."""
        root, centre = prior.root @ self.matrix, self.centre.ravel()
        moved = prior.centre - prior.root @ centre + root @ centre
        return replace(prior, root=sparse.csr_array(root), centre=moved)

    def apply(self, b: np.ndarray) -> np.ndarray:
        steps = (b - self.centre[..., None]).reshape(self.centre.size, -1)
        return self.centre[..., None] + (self.matrix @ steps).reshape(b.shape)


def stretch(posterior: Posterior, mode: Mode, clusters: Clusters, separated: bool) -> Stretch:
    """Measure the design's covariance at a mode: the likelihood's own, if it has one."""
    everyone = np.arange(len(clusters.stratum))
    spread = _by_jackknife if clusters.df < FEW else _by_linearisation
    variance = spread(posterior, mode, clusters)

    # Clusters say nothing of a direction that only one of them informs, or that is separated, and
    # its variance then comes out near zero. It gets that of independent rows with these weights.
    _, independent = _derivatives(posterior, mode, clusters, everyone, power=2)
    design_effects, axes = np.linalg.eigh(_relative(variance, independent))
    design_effects[design_effects < (1 if separated else LEAST_DESIGN_EFFECT)] = 1
    axes = _power(independent, 0.5) @ axes
    variance = (axes * design_effects) @ axes.T

    _, curvature = _derivatives(posterior, mode, clusters, everyone)
    there, back = _power(curvature, 0.5), _power(curvature, -0.5)
    whitened = back @ _power(_relative(variance, curvature), 0.5) @ there
    return Stretch(mode.b, mode.root @ whitened @ np.linalg.inv(mode.root))


def _relative(matrix: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Express a covariance in the units in which the other is the identity."""
    scale = _power(other, -0.5)
    return scale @ matrix @ scale


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    values, axes = np.linalg.eigh(matrix)
    return (axes * values.clip(1e-12) ** exponent) @ axes.T


def as_student_t(b: np.ndarray, prior: PriorDensity, mode: Mode, df: int) -> np.ndarray:
    """Allow for the design's variance being estimated, as far as the data decide the draws.

    Each draw's chi-squared comes from a distant draw, and not from fresh random numbers, which
    would make chains look better mixed than they are.
    """
    z = np.linalg.solve(mode.root, (b - mode.b[..., None]).reshape(mode.b.size, -1))
    distant = np.roll((z**2).sum(axis=0), z.shape[1] // 2)
    uniform = (distant.argsort().argsort() + 0.5) / len(distant)
    prior_share = mode.root.T @ prior.derivatives(mode.b)[1] @ mode.root
    data_share = _power(np.eye(len(z)) - prior_share, 1)  # which clips it at zero
    return mode.unwhiten(z + data_share @ z * (np.sqrt(df / chdtri(df, uniform)) - 1))


def _gradients(
    posterior: Posterior, mode: Mode, clusters: Clusters, rows: np.ndarray
) -> np.ndarray:
    """Give each of these rows' gradient of the log likelihood, by (row, coefficient)."""
    x = posterior.x[clusters.pattern[rows]]
    residuals = -probabilities(x, mode.b[..., None])[..., 0].T
    residuals[np.arange(len(x)), clusters.category[rows]] += 1
    weighted = (clusters.count[rows] * clusters.weight[rows])[:, None] * residuals[:, 1:]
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
    posterior: Posterior, mode: Mode, clusters: Clusters, chosen: np.ndarray, power: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Give the gradient and curvature of some clusters' log likelihood, whitened.

    The weights are raised to `power`.
    """
    rows = np.flatnonzero(np.isin(clusters.cluster, chosen))
    weight = clusters.count[rows] * clusters.weight[rows] ** power
    y = np.eye(posterior.y.shape[1])[clusters.category[rows]] * weight[:, None]
    part = Posterior(posterior.x[clusters.pattern[rows]], y, normal(np.inf, posterior.shape))
    gradient, curvature = part.derivatives(mode.b)
    return gradient @ mode.root, mode.root.T @ curvature @ mode.root
