"""Leave-one-out cross-validation, one individual at a time."""

from typing import TYPE_CHECKING

import numpy as np

from ..design.build import Design
from ..errors import MlogitError, warn
from ..model.fitted import Model
from .psis import leave_one_out

if TYPE_CHECKING:
    from arviz_stats.utils import ELPDData

MAX_INDIVIDUALS = 20_000_000  # the result has an entry for each


def loo(design: Design, model: Model, r_eff: float) -> "ELPDData":
    import xarray as xr
    from arviz_stats.utils import ELPDData

    if design.n_obs > MAX_INDIVIDUALS:
        raise MlogitError(
            f"LOO reports on each individual, up to {MAX_INDIVIDUALS:,}; this fit has "
            f"{design.n_obs:,}. Compare models on a random sample of them."
        )
    # Individuals with the same predictors and category have the same result: compute it once.
    cells, cell = np.unique(design.pattern * model.n_categories + design.codes, return_inverse=True)
    pattern, category = np.divmod(cells, model.n_categories)

    def block(rows: slice) -> np.ndarray:
        return leave_one_out(model.log_likelihood(design.x[pattern[rows]], category[rows]), r_eff)

    results = model.for_each_row(block, len(cells), "Leaving one out")
    elpd, in_sample, k = results[np.repeat(cell, design.counts)].T
    good_k = min(1 - 1 / np.log10(model.n_draws), 0.7)
    if unreliable := int((k > good_k).sum()):
        warn(
            f"LOO is unreliable for {unreliable:,} of {len(k):,} individuals (Pareto k above "
            f"{good_k:.2f}). Find them in .pareto_k, and confirm by refitting without them."
        )
    labels = {"row": ("individual", design.rows.index.to_flat_index().repeat(design.counts))}
    return ELPDData(
        kind="loo",
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var(ddof=1))),
        p=float((in_sample - elpd).sum()),
        n_samples=model.n_draws,
        n_data_points=len(elpd),
        scale="log",
        warning=unreliable > 0,
        good_k=good_k,
        elpd_i=xr.DataArray(elpd, dims="individual", coords=labels),
        pareto_k=xr.DataArray(k, dims="individual", coords=labels),
    )
