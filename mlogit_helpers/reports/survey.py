"""Give a fit the uncertainty that its survey design implies. Without one, change nothing."""

from dataclasses import dataclass, replace

import numpy as np

from ..design.build import Design
from ..errors import warn
from ..model import sandwich
from ..model.mode import Mode, find_mode
from ..model.posterior import Posterior
from ..sampling.draws import Draws


@dataclass(frozen=True, eq=False)
class Correction:
    """What to do before sampling, and after it."""

    design: Design
    stretch: sandwich.Stretch | None

    @classmethod
    def of(
        cls, design: Design, posterior: Posterior, nearly_flat: Mode, separated: bool
    ) -> "Correction":
        survey = design.sample.survey
        if survey is None:
            return cls(design, None)
        if survey.df <= 2:
            warn(
                f"The survey design has {survey.df} degrees of freedom (clusters less strata), so "
                "its intervals are very wide, and means and sds unstable. Use medians."
            )
        rows = design.pattern, design.codes, design.counts, survey.weights, survey.cluster
        clusters = sandwich.Clusters(*rows, survey.stratum, survey.df)
        centre = find_mode(posterior, nearly_flat.b) if separated else nearly_flat
        return cls(design, sandwich.stretch(posterior, centre, clusters, separated))

    def before(self, posterior: Posterior) -> Posterior:
        if self.stretch is None:
            return posterior
        return replace(posterior, prior=self.stretch.squeezed(posterior.prior))

    def after(self, draws: Draws, posterior: Posterior, mode: Mode) -> Draws:
        if self.stretch is None:
            return draws
        basis = self.design.basis.matrix
        b = np.linalg.solve(basis, draws.b.reshape(*mode.b.shape, -1))
        b = sandwich.as_student_t(b, posterior.prior, mode, int(self.design.sample.df))
        return replace(draws, b=(basis @ self.stretch.apply(b)).reshape(draws.b.shape))

    def widened(self, estimate: Mode) -> Mode:
        """Give a maximum likelihood estimate the design's covariance."""
        if self.stretch is None:
            return estimate
        return Mode(estimate.b, self.stretch.matrix @ estimate.root)
