"""Give a fit the uncertainty that its survey design implies."""

from dataclasses import replace

import numpy as np

from ..design.build import Design
from ..design.survey import Survey
from ..model import sandwich
from ..model.mode import Mode
from ..model.posterior import Posterior
from ..sampling.draws import Draws


def adjust_mode(design: Design, posterior: Posterior, mode: Mode) -> Mode:
    """Replace the root of the curvature's inverse by that of the design's covariance."""
    survey = design.sample.survey
    if survey is None:
        return mode
    return replace(mode, root=mode.root @ _stretch(design, survey, posterior, mode))


def adjust_draws(design: Design, posterior: Posterior, mode: Mode, draws: Draws) -> Draws:
    """Rescale the draws around the mode to that covariance."""
    survey, basis = design.sample.survey, design.basis.matrix
    if survey is None:
        return draws
    b = np.linalg.solve(basis, draws.b.reshape(*mode.b.shape, -1))
    b = sandwich.rescale(b, mode, _stretch(design, survey, posterior, mode), survey.df, draws.seed)
    return replace(draws, b=(basis @ b).reshape(draws.b.shape))


def _stretch(design: Design, survey: Survey, posterior: Posterior, mode: Mode) -> np.ndarray:
    weight = design.counts * survey.weights
    clusters = sandwich.Clusters(
        design.pattern, design.codes, weight, survey.cluster, survey.stratum, survey.df
    )
    return sandwich.stretch(posterior, mode, clusters)
