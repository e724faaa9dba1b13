"""Say what the prior is, in the data's units."""

import numpy as np
import pandas as pd

from ..design.build import Design
from ..design.prior import Prior, Scales
from ..errors import listing

MOST_LINES = 12


def sd_in_data_units(design: Design, scales: Scales) -> pd.Series:
    sd = np.inf
    if not scales.is_flat:
        sd = np.linalg.norm(design.basis.matrix * scales.sd[scales.term], axis=1)
    return pd.Series(sd, pd.Index(design.names, name="term"), name="prior_sd")


def describe(design: Design, prior: Prior | None, scales: Scales) -> str:
    if prior is None:
        return "flat (improper)"
    heavy = [name for name, t in zip(scales.names, scales.tails, strict=True) if np.isfinite(t)]
    if len(heavy) == len(scales.names):
        shape = "normal around 0 with heavy tails"
    elif heavy:
        shape = f"normal around 0, with heavy tails for {listing(heavy, 4)}"
    else:
        shape = "normal around 0"
    sd = sd_in_data_units(design, scales)
    lines = [f"{shape}, alike for all categories", "sd of the normal, in the data's units:"]
    lines += [f"  {term}: {value:.3g}" for term, value in sd.iloc[:MOST_LINES].items()]
    if len(sd) > MOST_LINES:
        lines.append(f"  and {len(sd) - MOST_LINES} more in prior_summary()")
    return "\n".join(lines + _inside_interactions(design, prior))


def _inside_interactions(design: Design, prior: Prior) -> list[str]:
    """Explain each scale that does not bound the coefficient which bears its term's name."""
    terms, lines = design.encoding.terms, []
    for term in terms:
        outer = [other for other in terms if term.columns < other.columns]
        if term.name in prior.terms and term.columns and outer:
            others = sorted(set().union(*(other.columns for other in outer)) - term.columns)
            lines += [
                f"the scale for {term.name!r} applies to its effect averaged over {listing(others)},",
                "not to the coefficient of that name: for that, use Prior(coefficients=)",
            ]
    return lines
