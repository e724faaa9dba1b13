import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from mlogit_helpers.model.mode import nearly_flat_mode
from mlogit_helpers.model.posterior import Posterior
from mlogit_helpers.model.prior import normal
from mlogit_helpers.model.separation import find_directions, overlaps, separating_directions

from ..simulate import outcomes


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.integers(8, 40), st.integers(2, 4))
def test_agrees_with_the_plain_linear_programme(seed, rows, categories):
    rng = np.random.default_rng(seed)
    x = np.c_[np.ones(rows), rng.normal(size=rows), np.arange(rows) % 3 == 0]
    eye, y = np.eye(categories), outcomes(x @ rng.normal(size=(3, categories)), rng)
    margins = np.array(
        [np.kron(eye[k] - other, row) for row, k in zip(x, y, strict=True) for other in eye]
    )
    best = linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    separated = -best.fun > 1e-7
    posterior = Posterior(x, eye[y], normal(2, (categories - 1, 3)))
    assert bool(separating_directions(x, posterior.y)) == separated
    nearly_flat = nearly_flat_mode(posterior)
    assert bool(find_directions(posterior, nearly_flat)) == separated
    assert not (separated and overlaps(posterior, nearly_flat.b))
