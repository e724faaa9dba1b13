"""Hand draws over to xarray and ArviZ."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from ..design.build import Design
from ..model.fitted import Model
from ..model.prior import PriorDensity
from ..sampling.draws import Draws
from .checks import simulate
from .predictions import check_size


def labelled(values: np.ndarray, chains: int, axes: Iterable[tuple[str, Any]]) -> xr.DataArray:
    """Label an array whose last axis holds the draws of all chains in turn."""
    by_chain = np.moveaxis(values, -1, 0).reshape(chains, -1, *values.shape[:-1]).copy()
    steps = [("chain", range(chains)), ("draw", range(by_chain.shape[1]))]
    return xr.DataArray(by_chain, [(name, _coordinate(labels)) for name, labels in [*steps, *axes]])


def _coordinate(labels: Any) -> np.ndarray:
    return pd.Index(labels, tupleize_cols=False).to_flat_index().to_numpy()


class _OnDemand(BackendArray):
    """An array with an entry for each individual, computed only if something reads it."""

    def __init__(self, shape: tuple[int, ...], dtype: type, compute: Callable[[], np.ndarray]):
        self.shape, self.dtype, self.compute = shape, np.dtype(dtype), compute

    @cached_property
    def values(self) -> np.ndarray:
        check_size(self.shape, "Use the fit's own loo() and predictive_check(), which need few.")
        return self.compute().T.reshape(self.shape).astype(self.dtype, copy=False)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        basic = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, basic, self.values.__getitem__)


def build(
    design: Design, model: Model, draws: Draws, reference: int, prior: PriorDensity
) -> xr.DataTree:
    chains = draws.n_chains
    axes = [("term", design.names), ("category", design.categories.delete(reference))]

    def coefficients(of: Model) -> xr.Dataset:
        return xr.Dataset({"b": labelled(of.coefficients(reference).swapaxes(0, 1), chains, axes)})

    def replicate(x: np.ndarray, y: np.ndarray, start: int) -> np.ndarray:
        rng = np.random.default_rng([draws.seed, 2, start])
        return simulate(model.probabilities(x), np.ones(len(y)), rng).argmax(axis=0)

    def log_likelihood(x: np.ndarray, y: np.ndarray, start: int) -> np.ndarray:
        return model.log_likelihood(x, y)

    observed = _OnDemand((design.n_obs,), np.int64, lambda: np.repeat(design.codes, design.counts))
    replicated = _for_each_individual(design, model, chains, replicate, np.int64)
    groups = {
        "observed_data": xr.Dataset({"y": ("individual", indexing.LazilyIndexedArray(observed))})
    }
    if draws.sampler == "prior":
        groups["prior"] = coefficients(model)
        groups["prior_predictive"] = replicated
        groups["posterior"] = groups["prior"]  # so that code written for a posterior works too
        return xr.DataTree.from_dict(groups)

    log_prior = prior.log_density(np.linalg.solve(design.basis.matrix, model.b))
    stats = {name: labelled(values.ravel(), chains, []) for name, values in draws.stats.items()}
    groups["posterior"] = coefficients(model)
    groups["posterior_predictive"] = replicated
    groups["log_prior"] = xr.Dataset({"b": labelled(log_prior, chains, [])})
    groups["log_likelihood"] = _for_each_individual(design, model, chains, log_likelihood, float)
    groups["warmup_posterior"] = coefficients(Model.of_chains(draws.warmup))
    groups["sample_stats"] = xr.Dataset(stats)
    return xr.DataTree.from_dict(groups)


def _for_each_individual(
    design: Design, model: Model, chains: int, function: Callable[..., np.ndarray], dtype: type
) -> xr.Dataset:
    def compute() -> np.ndarray:
        row = np.repeat(np.arange(len(design.rows)), design.counts)
        x, y = design.x[design.pattern[row]], design.codes[row]
        return model.for_each_row(lambda s: function(x[s], y[s], s.start), len(row), "Computing")

    length = model.n_draws // chains
    lazy = _OnDemand((chains, length, design.n_obs), dtype, compute)
    variable = xr.Variable(("chain", "draw", "individual"), indexing.LazilyIndexedArray(lazy))
    return xr.Dataset({"y": variable}, {"chain": range(chains), "draw": range(length)})
