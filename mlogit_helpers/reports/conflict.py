"""Name the terms on which the prior and the data disagree."""

from ..design.build import Design
from ..design.prior import Scales
from ..errors import listing, warn
from ..model.conflict import overruling, surprised
from ..model.mode import Mode
from ..model.prior import PriorDensity
from .prior import part_names


def check(
    design: Design,
    scales: Scales,
    prior: PriorDensity,
    mode: Mode,
    nearly_flat: Mode,
) -> str | None:
    """Warn of a conflict and describe it, if there is one."""
    if prior.is_flat:
        return None
    if parts := surprised(prior, mode):
        remedy = "Widen it, use the default, or report the results under both."
    elif parts := overruling(prior, mode, nearly_flat):
        remedy = "Look for a wild value, such as a code for missing, and compare with fit_mle."
    else:
        return None
    names = part_names(design, scales)
    conflict = f"the data lie far outside the prior for {listing(names[i] for i in parts)}"
    warn(f"Prior conflict: {conflict}, so the prior pulls the results away from them. {remedy}")
    return conflict
