"""Stan's No-U-Turn sampler, run on the whitened posterior."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.mode import Mode
from ..model.posterior import Posterior
from . import cmdstan
from .draws import Draws, Request

MAX_TREE_DEPTH = 10
STATS = {  # Stan's names, and ArviZ's
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


@dataclass(frozen=True)
class Tuning:
    """How carefully NUTS runs."""

    warmup: int
    acceptance: float
    metric: str
    depth: int = MAX_TREE_DEPTH


# Whitening has already found the scales, so a short warm-up need only choose the step size.
USUAL = Tuning(warmup=100, acceptance=0.7, metric="unit_e")
# Around a normal posterior a quarter turn, three long steps, reaches a fresh draw. NUTS would go
# on to a half turn, at twice the cost and with no gain for the tails.
SHORT = Tuning(warmup=100, acceptance=0.6, metric="unit_e", depth=2)
CAREFUL = Tuning(warmup=1000, acceptance=0.99, metric="diag_e")


def stan_data(posterior: Posterior, mode: Mode) -> dict[str, Any]:
    """Give what working.stan needs to sample z, where b = mode.b + mode.root @ z."""
    others, width = posterior.shape
    prior = posterior.prior
    return {
        "K": others + 1,
        "N": len(posterior.x),
        "D": width,
        "x": posterior.x,
        "n": posterior.n,
        "xy": posterior.xy.T,
        "m": mode.b.T,
        "L": mode.root.reshape(others, width, -1),
        "u_mode": prior.residuals(mode.b)[:, 0],
        "R": prior.root @ mode.root,
        "T": len(prior.sizes),
        "ends": np.cumsum(prior.sizes),
        "knees": prior.knees,
    }


def sample(request: Request, mode: Mode, tuning: Tuning) -> Draws:
    output, names = cmdstan.sample(
        "working",
        stan_data(request.posterior, mode),
        n_columns=mode.b.size + 3,  # the statistics take about as much room as three numbers
        inits=_starts(mode, request.chains),
        chains=request.chains,
        seed=request.seed,
        iter_warmup=tuning.warmup,
        iter_sampling=request.draws,
        adapt_delta=tuning.acceptance,
        metric=tuning.metric,
        max_treedepth=tuning.depth,
    )
    stats = {ours: output[names.index(stans)].copy() for stans, ours in STATS.items()}
    stats["diverging"] = stats["diverging"].astype(bool)
    z = output[names.index("z[1]") :].reshape(mode.b.size, -1)
    return request.keep("nuts", mode.unwhiten(z), stats)


def _starts(mode: Mode, chains: int) -> list[dict] | None:
    """Start chains at each mode, if there are two, so that R-hat shows whether they cross."""
    if mode.rival is None:
        return None
    places = np.zeros(mode.b.size), mode.whiten(mode.rival)
    return [{"z": places[chain % 2]} for chain in range(chains)]
