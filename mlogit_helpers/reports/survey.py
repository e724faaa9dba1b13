"""Give a fit the uncertainty that its survey design implies."""

from dataclasses import replace

import numpy as np

from ..design.build import Design
from ..errors import warn
from ..model import sandwich
from ..model.mode import Mode
from ..model.posterior import Posterior
from ..sampling.draws import Draws


def adjust_mode(design: Design, posterior: Posterior, mode: Mode, separated: bool) -> Mode:
    """Give the mode and its width under the survey design, if there is one."""
    survey = design.sample.survey
    if survey is None:
        return mode
    if survey.df <= 2:
        warn(
            f"The survey design has {survey.df} degrees of freedom (clusters less strata), so its "
            "intervals are very wide. Means and sds are then unstable: use medians and intervals."
        )
    rows = design.pattern, design.codes, design.counts, survey.weights, survey.cluster
    clusters = sandwich.Clusters(*rows, survey.stratum, survey.df)
    return sandwich.adjusted(posterior, mode, clusters, separated)


def adjust_draws(design: Design, draws: Draws, mode: Mode, adjusted: Mode) -> Draws:
    """Move the draws from the mode to the adjusted one."""
    survey, basis = design.sample.survey, design.basis.matrix
    if survey is None:
        return draws
    b = np.linalg.solve(basis, draws.b.reshape(*mode.b.shape, -1))
    b = sandwich.rescale(b, mode, adjusted, survey.df)
    return replace(draws, b=(basis @ b).reshape(draws.b.shape))
