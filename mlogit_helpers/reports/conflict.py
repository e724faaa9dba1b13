"""Name the terms on which the prior and the data disagree."""

from ..design.prior import Scales
from ..errors import listing, warn
from ..model.conflict import overruling, surprised
from ..model.mode import Mode
from ..model.prior import PriorDensity


def check(scales: Scales, prior: PriorDensity, mode: Mode, nearly_flat: Mode) -> str | None:
    """Warn of a conflict and describe it, if there is one."""
    if prior.is_flat:
        return None
    if parts := surprised(prior, mode):
        remedy = "Widen it, use the default, or report the results under both."
    elif parts := overruling(prior, mode, nearly_flat):
        remedy = "Look for a wild value, such as a code for missing, and compare with fit_mle."
    else:
        return None
    conflict = f"the data lie far outside the prior for {listing(scales.names[i] for i in parts)}"
    warn(f"Prior conflict: {conflict}, so the prior pulls the results away from them. {remedy}")
    return conflict
