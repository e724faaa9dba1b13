import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlogit_helpers as mh

from .. import answers


@pytest.fixture(scope="module")
def curved():
    model = "prog ~ ses * cr(write, df=2) + log(math) + write:math"
    return mh.fit(model, mh.load_students(), prior=1, seed=1)


def test_the_effect_of_write_matches_importance_sampling(flat_fit):
    draws = flat_fit.marginal_effect_draws().sel(category="academic", term="write")
    _, errors = answers.statistics(draws)
    found = flat_fit.marginal_effects().loc[("academic", "write"), ["lower", "median", "upper"]]
    assert (abs(found - [0.0110, 0.0172, 0.0222]) < answers.ERRORS * errors[2:] + 5e-5).all()


@pytest.mark.parametrize("by", [None, "ses"])
def test_effects_equal_averaged_changes_in_predictions(curved, students, by):
    rows = students if by is None else students.query("ses == 'middle'")
    effects = curved.marginal_effect_draws(by)
    effects = effects if by is None else effects.sel(ses="middle")

    def average(**changes):
        return curved.predict_draws(rows.assign(**changes)).mean("row")

    for name in ("write", "math"):
        slope = (average(**{name: rows[name] + 1e-4}) - average(**{name: rows[name] - 1e-4})) / 2e-4
        assert_allclose(effects.sel(term=name), slope, atol=1e-8)
    assert_allclose(
        effects.sel(term="ses[T.high]"), average(ses="high") - average(ses="low"), atol=1e-12
    )
    assert_allclose(effects.sum("category"), 0, atol=1e-12)


def test_groups_average_to_the_whole(curved, students):
    whole = curved.marginal_effects()["mean"]
    for by in (students["gender"].sample(frac=1, random_state=0), "write"):
        table = curved.marginal_effects(by=by)
        sizes = curved.predictive_check(by)["observed"].to_numpy().reshape(-1, 3).sum(axis=1)
        assert_allclose(
            sizes @ table["mean"].to_numpy().reshape(len(sizes), -1) / 200, whole, atol=1e-9
        )
    assert table.index.names == ["write", "category", "term"]


def test_counts_weigh_as_repeated_rows():
    data = mh.load_alligators()
    counted = mh.fit_mle("food ~ size + lake", data, counts="count")
    repeated = mh.fit_mle("food ~ size + lake", data.loc[data.index.repeat(data["count"])])
    assert_allclose(counted.marginal_effects(by="lake"), repeated.marginal_effects(by="lake"))


def test_slopes_of_a_log_over_many_orders_of_magnitude(students):
    fit = mh.fit_mle("prog ~ log(x)", students.assign(x=np.exp(students["write"] / 3)))
    p = fit.predict()["estimate"].to_numpy().reshape(-1, 3)
    b = np.r_[0, fit.summary()["estimate"][1::2]]
    exact = p * (b - (p @ b)[:, None]) / np.exp(students[["write"]].to_numpy() / 3)
    assert_allclose(fit.marginal_effects()["estimate"], exact.mean(axis=0), rtol=1e-6)


def test_a_slope_that_does_not_exist_is_blank_and_spares_the_others(students):
    fit = mh.fit_mle("prog ~ math + sqrt(x)", students.assign(x=students["write"] - 31))
    with pytest.warns(mh.MlogitWarning, match="slope of 'x'"):
        assert fit.marginal_effects()["estimate"].isna().tolist() == [False, True] * 3


def test_a_model_without_predictors_has_no_effects(students):
    assert mh.fit("prog ~ 1", students, seed=1).marginal_effects().empty


def test_groups_must_cover_the_rows(curved, students):
    with pytest.raises(mh.MlogitError, match=r"by=data\[name\]"):
        curved.marginal_effects(by="gender")
    with pytest.raises(mh.MlogitError, match="for each row"):
        curved.marginal_effects(by=students["gender"][:100])
