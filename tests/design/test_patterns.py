import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from mlogit_helpers.design.patterns import merge, quantiles


@given(st.lists(st.tuples(st.floats(-9, 9), st.integers(1, 5)), min_size=1), st.floats(0, 1))
def test_quantiles_equal_those_of_repeated_values(pairs, prob):
    x, n = map(np.array, zip(*pairs, strict=True))
    assert_allclose(quantiles(x, n, np.array(prob)), np.quantile(x.repeat(n), prob), atol=1e-9)


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1))
def test_merging_equals_numpys_unique_rows(rows):
    patterns, position = merge(pd.DataFrame(rows))
    distinct, inverse = np.unique(rows, axis=0, return_inverse=True)
    assert patterns.to_numpy().tolist() == distinct.tolist()
    assert position.tolist() == inverse.tolist()
