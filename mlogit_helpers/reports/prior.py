"""Say what the prior is, in the data's units."""

import numpy as np
import pandas as pd

from ..design.build import Design
from ..design.prior import Scales

MOST_LINES = 12


def sd_in_data_units(design: Design, scales: Scales) -> pd.Series:
    sd = np.inf if scales.is_flat else np.linalg.norm(design.basis.matrix * scales.sd, axis=1)
    return pd.Series(sd, pd.Index(design.names, name="term"), name="prior_sd")


def describe(design: Design, scales: Scales) -> str:
    if scales.is_flat:
        return "flat (improper)"
    sd = sd_in_data_units(design, scales)
    lines = ["normal with mean 0, alike for all categories; sd in the data's units:"]
    lines += [f"  {term}: {value:.3g}" for term, value in sd.iloc[:MOST_LINES].items()]
    if len(sd) > MOST_LINES:
        lines.append(f"  and {len(sd) - MOST_LINES} more in prior_summary()")
    return "\n".join(lines)
