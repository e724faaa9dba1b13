"""The prior as a user states it, and what that means for each standardised design column."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from ..errors import MlogitError, listing
from .build import Design
from .levels import with_levels

SCALE, INTERCEPT = 2.0, 5.0
# A skewed or correlated number can have a slope of a hundred sds, and the intercept follows it.
# With lighter tails than Cauchy's, 95% intervals covered such a slope under 85% of the time.
TAILS_OF_NUMBERS = 4.0
# Levels have no unit to be misled by. They are often separated, and then these tails are the
# posterior's, which with 3 still has a mean and an sd.
TAILS_OF_LEVELS = 4.0


@dataclass(frozen=True, init=False, repr=False)
class Prior:
    """A prior on the log odds between any two categories, centred on zero.

    **Each scale that you give is the sd of a normal prior. What you leave out keeps the
    default,** which is normal near zero but has heavy tails, so that it yields to clear data.

    The prior is the same whichever category is the reference. It is set on centred and scaled
    terms, so units, origins and baseline levels do not matter either.
    :meth:`Fit.prior_summary` gives it in the data's units.

    Parameters
    ----------
    scale : float, default 2
        For a numeric predictor, the prior sd of the change in log odds per standard deviation of
        the predictor. For a factor, spline or interaction, the typical size of its contribution:
        the two levels of a binary factor or of a 0/1 column differ with sd ``2 * scale``.
    intercept : float, default 5
        The prior sd of the log odds of the average individual.
    terms : dict
        Scales for single terms, named as in the formula: ``"ses"``, ``"ses:write"``. For a term
        inside an interaction, it is the scale of its effect averaged over the other predictor.

    Examples
    --------
    >>> mh.Prior(scale=1.0, terms={"write": 0.5})
    Prior(scale=1.0, terms={'write': 0.5})
    """

    scale: float
    intercept: float
    terms: Mapping[str, float]
    given: tuple[str, ...]  # which of "scale" and "intercept" the user gave

    def __init__(
        self,
        scale: float | None = None,
        intercept: float | None = None,
        terms: Mapping[str, float] | None = None,
    ) -> None:
        arguments = {"scale": scale, "intercept": intercept}
        values = {
            "scale": SCALE if scale is None else _checked(scale),
            "intercept": INTERCEPT if intercept is None else _checked(intercept),
            "terms": {name: _checked(sd) for name, sd in (terms or {}).items()},
            "given": tuple(name for name, value in arguments.items() if value is not None),
        }
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @property
    def arguments(self) -> dict:
        """The arguments that make this prior."""
        arguments = {name: getattr(self, name) for name in self.given}
        if self.terms:
            arguments["terms"] = dict(self.terms)
        return arguments

    def __repr__(self) -> str:
        return f"Prior({', '.join(f'{name}={value}' for name, value in self.arguments.items())})"


def _checked(sd: float) -> float:
    if not isinstance(sd, Real) or not 1e-6 <= float(sd) <= 1e6:
        raise MlogitError(f"A prior scale must be between 1e-6 and 1e6, not {sd!r}.")
    return float(sd)


def resolve(prior: Prior | float | str) -> Prior | None:
    """Read the `prior` argument. None is the flat prior."""
    if isinstance(prior, Prior):
        return prior
    if not isinstance(prior, str):
        return Prior(scale=_checked(prior))
    if prior not in ("default", "flat"):
        raise MlogitError(f"prior must be 'default', 'flat', a scale or a Prior, not {prior!r}.")
    return None if prior == "flat" else Prior()


@dataclass(frozen=True, eq=False)
class Scales:
    """A prior as arrays, with an entry for each term."""

    names: tuple[str, ...]
    sd: np.ndarray  # infinite for a flat prior
    tails: np.ndarray  # as in a Student t: infinite for a normal prior
    term: np.ndarray  # for each standardised design column, its term's position

    @property
    def is_flat(self) -> bool:
        return bool(np.isinf(self.sd).all())


def scales_of(prior: Prior | None, design: Design) -> Scales:
    """Say what a prior means for this design."""
    term, names = pd.factorize(pd.Index(design.basis.terms))
    if prior is None:
        infinite = np.full(len(names), np.inf)
        return Scales(tuple(names), infinite, infinite, term)
    if unknown := [name for name in prior.terms if name not in names]:
        raise MlogitError(
            f"The prior names {listing(unknown)}, but the terms are {listing(names)}."
        )

    levelled = set(with_levels(design.patterns))
    of_levels = [t.name for t in design.encoding.terms if t.columns and t.columns <= levelled]
    sd, tails = [], []
    for name in names:
        setting = "intercept" if name == "Intercept" else "scale"
        sd.append(prior.terms.get(name, getattr(prior, setting)))
        if name in prior.terms or setting in prior.given:
            tails.append(np.inf)
        else:
            tails.append(TAILS_OF_LEVELS if name in of_levels else TAILS_OF_NUMBERS)
    return Scales(tuple(names), np.array(sd), np.array(tails), term)
