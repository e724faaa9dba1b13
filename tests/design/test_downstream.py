"""What the design accepts must also give the right prior, effects and curves."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mlogit_helpers as mh

from .test_build import wide
from .test_formula import COMPARISONS


@pytest.mark.parametrize(("piece", "compute"), COMPARISONS)
@pytest.mark.parametrize("right", ["{}", "0 + {} + read", "{} * write"])
def test_a_comparison_gets_the_prior_of_a_boolean_column(students, piece, compute, right):
    data = students.assign(flag=compute)
    fit, plain = (
        mh.fit("prog ~ " + right.format(p), data, prior_only=True, draws=20)
        for p in (piece, "flag")
    )
    assert_allclose(fit.prior_summary(), plain.prior_summary())


@pytest.mark.parametrize("right", ["{}", "{} + write", "{} * write + ses"])
@pytest.mark.parametrize("by", [None, "gender"])
def test_a_step_has_the_effects_of_a_boolean_column(students, right, by):
    data = students.assign(flag=students["write"] > 52)  # some rows lie right on the step
    step, plain = (
        mh.fit_mle("prog ~ gender + " + right.format(p), data).marginal_effects(by=by)
        for p in ("I(write > 52)", "flag")
    )
    step = step.reset_index().replace({"I(write > 52)[T.True]": "flag[T.True]"})
    step = step.set_index(plain.index.names)
    assert len(step) == len(plain)
    assert_allclose(step.loc[plain.index], plain, atol=1e-6)


def test_a_compared_factor_has_the_effects_of_its_levels(students):
    effects = mh.fit_mle("prog ~ I(ses == 'high')", students).marginal_effects()["estimate"]
    shares = pd.crosstab(students["ses"] == "high", students["prog"], normalize="index")
    assert_allclose(effects.xs("ses[T.high]", level="term"), shares.diff().iloc[1], atol=1e-6)
    assert_allclose(effects.xs("ses[T.middle]", level="term"), 0, atol=1e-12)


def test_more_columns_than_rows():
    with pytest.raises(mh.MlogitError, match=r"more columns than rows \(301 and 189\)"):
        mh.fit("y ~ .", wide(189, 300))


def test_a_curve_holds_many_predictors_without_a_pandas_warning():
    fit = mh.fit("y ~ .", wide(400, 150), prior_only=True, draws=20)
    assert_allclose(fit.predict_along("x0")["mean"].unstack().sum(axis=1), 1)


def test_a_curve_holds_a_categorical_of_tuples(small):
    pairs = small.assign(g=pd.Categorical([(g, 1) for g in small["g"]]))
    assert_allclose(*(mh.fit_mle("y ~ x + g", d).predict_along("x") for d in (pairs, small)))
