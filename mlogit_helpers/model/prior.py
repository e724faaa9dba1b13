"""The prior density of the standardised coefficients. Every use of the prior goes through here."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class PriorDensity:
    """A prior under which u = root @ b - centre is standard normal, with b laid out flat.

    So root.T @ root is the precision matrix, and a root of zeros is the flat prior. `part` says
    which independent part of the prior each entry of u belongs to: as a rule, which term.
    """

    root: sparse.csr_array
    centre: np.ndarray
    part: np.ndarray

    @property
    def is_flat(self) -> bool:
        return self.root.count_nonzero() == 0

    def residuals(self, b: np.ndarray) -> np.ndarray:
        """Give u, by (entry, draw)."""
        return self.root @ b.reshape(len(self.centre), -1) - self.centre[:, None]

    def log_density(self, b: np.ndarray) -> np.ndarray:
        """Give the log prior of each draw, up to a constant."""
        return -0.5 * (self.residuals(b) ** 2).sum(axis=0)

    def derivatives(self, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the gradient of the log prior at one point, and its curvature."""
        u = self.residuals(b)[:, 0]
        return -self.root.T @ u, (self.root.T @ self.root).toarray()

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw flat vectors of coefficients, as columns."""
        u = rng.standard_normal((len(self.centre), count))
        return np.linalg.solve(self.root.toarray(), u + self.centre[:, None])


def alike(sd: np.ndarray, term: np.ndarray, n_categories: int) -> PriorDensity:
    """Make the prior that gives each column's log odds, between any two categories, this sd.

    All categories, the reference too, get independent coefficients of variance sd² / 2. Their
    differences from the reference's then have variance sd² and correlation 1/2.
    """
    others = n_categories - 1
    correlation = (np.eye(others) + 1) / 2
    decorrelate = np.linalg.inv(np.linalg.cholesky(correlation))
    root = sparse.csr_array(sparse.kron(decorrelate, sparse.diags_array(1 / sd)))
    root.eliminate_zeros()
    return PriorDensity(root, np.zeros(root.shape[0]), np.tile(term, others))


def normal(sd: float, shape: tuple[int, int]) -> PriorDensity:
    """Make that prior with one sd for all columns, for coefficients of this shape."""
    others, width = shape
    return alike(np.full(width, sd), np.zeros(width, dtype=int), others + 1)
