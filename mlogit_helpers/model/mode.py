"""Newton's method for the posterior mode, which under a flat prior is the maximum likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from ..errors import MlogitError
from .posterior import Posterior
from .prior import normal


@dataclass(frozen=True, eq=False)
class Mode:
    """The mode b, and a matrix whose product root @ root.T is the inverse of the curvature."""

    b: np.ndarray
    root: np.ndarray

    def unwhiten(self, z: np.ndarray) -> np.ndarray:
        """Turn each column of z, roughly standard normal, into a draw of the coefficients."""
        return self.b[..., None] + (self.root @ z).reshape(*self.b.shape, -1)


def climb(posterior: Posterior, b: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Take the step, halving it until the log posterior does not fall."""
    rounding = 1e-13 * posterior.y.sum() * (1 + np.abs(b).sum())
    for _ in range(50):
        before, after = posterior.log_density(np.stack([b, b + step], axis=-1))
        if after >= before - rounding:
            break
        step = step / 2
    return b + step


def find_mode(posterior: Posterior, start: np.ndarray | None = None) -> Mode:
    """Find the mode. The log posterior is concave, so there is at most one."""
    b = np.zeros(posterior.shape) if start is None else start
    for _ in range(200):
        gradient, curvature = posterior.derivatives(b)
        try:
            lower = np.linalg.cholesky(curvature)
        except np.linalg.LinAlgError:
            break
        root = solve_triangular(lower, np.eye(b.size), lower=True, check_finite=False).T
        distance = gradient @ root  # to the mode, in posterior standard deviations
        step = (root @ distance).reshape(b.shape)
        if distance @ distance < 1e-12:
            return Mode(b + step, root)
        b = climb(posterior, b, step)
    raise MlogitError(
        "The mode could not be found: the data barely determine some coefficient. "
        "Use a narrower prior, or remove predictors that nearly repeat each other."
    )


def starting_point(posterior: Posterior) -> np.ndarray:
    """Find the mode under a mild prior. It exists even if the data are separated."""
    return find_mode(replace(posterior, prior=normal(2.0, posterior.shape))).b
