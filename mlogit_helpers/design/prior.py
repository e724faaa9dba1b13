"""The prior: normal, on standardised terms, and alike for all categories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import pandas as pd

from ..errors import MlogitError, listing
from .build import Design


@dataclass(frozen=True)
class Prior:
    """Standard deviations of the normal prior on the log odds between any two categories.

    Each term's coefficients sum to zero over the categories, so the prior is the same whichever
    category is the reference. It is set on centred and scaled terms, so units, origins and
    baseline levels do not matter either. :meth:`Fit.prior_summary` gives it in the data's units.

    Parameters
    ----------
    scale : float
        For a numeric predictor, the prior sd of the change in log odds per standard deviation of
        the predictor. For a factor, spline or interaction, the typical size of its contribution:
        the two levels of a binary factor differ with sd ``2 * scale``.
    intercept : float
        The prior sd of the log odds of the average individual.
    terms : dict
        Scales for single terms, named as in the formula: ``"ses"``, ``"ses:write"``.

    Examples
    --------
    >>> mh.Prior(scale=1.0, terms={"write": 0.5})
    Prior(scale=1.0, intercept=5.0, terms={'write': 0.5})
    """

    scale: float = 2.0
    intercept: float = 5.0
    terms: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for value in (self.scale, self.intercept, *self.terms.values()):
            if not isinstance(value, Real) or not 1e-6 <= float(value) <= 1e6:
                raise MlogitError(f"A prior scale must be between 1e-6 and 1e6, not {value!r}.")
        object.__setattr__(self, "scale", float(self.scale))
        object.__setattr__(self, "intercept", float(self.intercept))
        object.__setattr__(self, "terms", {name: float(sd) for name, sd in self.terms.items()})


def resolve(prior: Prior | float | str) -> Prior | None:
    """Read the `prior` argument. None is the flat prior."""
    if isinstance(prior, Prior):
        return prior
    if not isinstance(prior, str):
        return Prior(scale=prior)
    if prior not in ("default", "flat"):
        raise MlogitError(f"prior must be 'default', 'flat', a scale or a Prior, not {prior!r}.")
    return None if prior == "flat" else Prior()


@dataclass(frozen=True, eq=False)
class Scales:
    """A prior as arrays, with an entry for each standardised design column."""

    sd: np.ndarray  # infinite for a flat prior
    term: np.ndarray  # the term that the column belongs to, as a position

    @property
    def is_flat(self) -> bool:
        return bool(np.isinf(self.sd).all())


def scales_of(prior: Prior | None, design: Design) -> Scales:
    """Say what a prior means for this design."""
    term, names = pd.factorize(pd.Index(design.basis.terms))
    if prior is None:
        return Scales(np.full(len(term), np.inf), term)
    if unknown := [name for name in prior.terms if name not in names]:
        raise MlogitError(
            f"The prior names {listing(unknown)}, but the terms are {listing(names)}."
        )
    chosen = {"Intercept": prior.intercept, **prior.terms}
    sd = np.array([chosen.get(name, prior.scale) for name in names])
    return Scales(sd[term], term)
