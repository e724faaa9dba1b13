"""Choose a sampler, and choose again if its draws fail their checks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import MlogitError, check_whole, listing, warn
from ..model.mode import Mode
from . import independence, nuts
from .draws import Draws, Request
from .verdict import Diagnosis, diagnose

SAMPLERS = ("auto", "nuts", "independence")
LARGE_WORK = 20_000  # distinct rows times coefficients, from which NUTS is slow enough for a pilot
LARGE_N = 2000  # individuals, from which the independence sampler may run
FULL_LENGTH = 4000  # draws in all, from which a failed check is blamed on the sampler


def check_settings(chains: int, draws: int, seed: int, sampler: str) -> None:
    check_whole("chains", chains, 1, 256)
    check_whole("draws", draws, 20, 10**7)
    check_whole("seed", seed, 0, 2**32 - 1)
    if sampler not in SAMPLERS:
        raise MlogitError(f"sampler must be one of {listing(SAMPLERS)}, not {sampler!r}.")


def from_posterior(request: Request, mode: Mode, sampler: str) -> Draws:
    """Give the first attempt that passes its checks, or else the last, with a warning."""
    attempts = _attempts(request, mode, sampler)
    draws = next(attempts)
    verdict = diagnose(draws, request.reference)
    while _worth_another_try(request, draws, verdict) and (retry := next(attempts, None)):
        draws, verdict = retry, diagnose(retry, request.reference)
    if not verdict.ok:
        warn(repr(verdict))
    return draws


def _attempts(request: Request, mode: Mode, sampler: str) -> Iterator[Draws]:
    """Sample in ever slower and surer ways, for as long as the caller asks for more."""
    posterior, rng = request.posterior, np.random.default_rng(request.seed)
    if sampler == "independence":
        objection = independence.pilot(request, mode, rng)
        yield replace(independence.sample(request, mode, rng), objection=objection)
        return

    large = len(posterior.x) * mode.b.size >= LARGE_WORK
    if large and independence.pilot(request, mode, rng) is None:
        if sampler == "auto" and posterior.n.sum() >= LARGE_N:
            yield independence.sample(request, mode, rng)
        yield nuts.sample(request, mode, nuts.SHORT)
    yield nuts.sample(request, mode, nuts.USUAL)
    yield nuts.sample(request, mode, nuts.PATIENT)
    yield nuts.sample(request, mode, nuts.CAREFUL)


def _worth_another_try(request: Request, draws: Draws, verdict: Diagnosis) -> bool:
    """A short run that fails wants more draws, not a slower sampler, unless it is truly stuck."""
    if verdict.ok:
        return False
    total = request.chains * request.draws
    ess = min(verdict.ess_bulk, verdict.ess_tail)
    stuck = draws.sampler == "independence" and ess <= 0.1 * total
    return total >= FULL_LENGTH or stuck or verdict.divergences > 0


def from_prior(request: Request) -> Draws:
    """Draw from the prior directly: it needs no chain."""
    rng = np.random.default_rng(request.seed)
    b = request.posterior.prior.draw(request.chains * request.draws, rng)
    return request.keep("prior", b.reshape(*request.posterior.shape, -1), {})
