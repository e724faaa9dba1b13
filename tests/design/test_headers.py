import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import mlogit_helpers as mh


@pytest.mark.parametrize("model", ["y ~ x + g", "y ~ log(x) + C(g)", "y ~ x + . - g"])
@pytest.mark.parametrize("respell", [" {} ".format, "{}\xa0".format, str.upper])
def test_spaces_and_case_in_a_header_change_nothing(small, model, respell):
    clean = small.assign(n=[1, 2] * 6)
    typed = clean.rename(columns=respell)
    fit, plain = mh.fit_mle(model, typed, counts="n"), mh.fit_mle(model, clean, counts="n")
    assert_frame_equal(fit.summary(), plain.summary())
    assert_frame_equal(fit.predict(clean), plain.predict(typed))
    assert typed.columns.tolist() == [respell(name) for name in clean]


def test_a_dot_gives_names_without_outer_spaces(small):
    typed = small.rename(columns={"y": "Y ", "x": " x", "g": "g "})
    assert_frame_equal(mh.fit_mle("y ~ .", typed).summary(), mh.fit_mle("y ~ .", small).summary())


def test_an_exact_header_wins(students):
    data = students.rename(columns={"math": "Write", "read": "write "})
    for written, meant in [("write", "write"), ("Write", "math"), ("`write `", "read")]:
        fit = mh.fit_mle(f"prog ~ {written}", data)
        assert_allclose(fit.predict(data), mh.fit_mle(f"prog ~ {meant}", students).predict())
    everything = mh.fit_mle("prog ~ .", data[["prog", "write", "Write", "write "]])
    assert everything.design.names == ["Intercept", "write", "Write", "write "]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("prog ~ WRITE", "could mean any of 'write', 'Write'"),
        ("prog ~ Prog", "'Prog', 'prog' cannot both stand for 'prog'"),
        ("prog ~ Read + I(READ**2)", "cannot both stand for 'read'"),
    ],
)
def test_an_ambiguous_name_is_refused(students, model, message):
    with pytest.raises(mh.MlogitError, match=message):
        mh.fit_mle(model, students.rename(columns={"math": "Write"}))


@pytest.mark.parametrize("model", ["y ~ Y", "x ~ y + Y"])
def test_predict_never_takes_one_column_of_the_model_for_another(small, model):
    data = small.assign(Y=small["x"], x=[0, 0, 1, 1, 0, 1] * 2)
    with pytest.raises(mh.MlogitError, match="no column 'Y'"):
        mh.fit_mle(model, data).predict(small[["y"]])


@pytest.mark.parametrize(
    ("new", "hint"),
    [
        (pd.DataFrame({"g": ["u"]}), "needs a value of every predictor: 'x', 'g'"),
        (pd.DataFrame({"other": [1]}), "needs a value of every predictor"),
        (pd.DataFrame({"g": ["u"], "Unnamed: 1": [1]}), "needs a value of every predictor"),
        (pd.DataFrame({"g": ["u"], "x": [1]}).set_index("x"), "reset_index"),
        (pd.DataFrame({"x;g": ["1;u"]}), "sep=';'"),
    ],
)
def test_predict_gives_the_hint_that_fits_a_missing_predictor(small, new, hint):
    with pytest.raises(mh.MlogitError, match=f"no column 'x'.*{hint}") as refusal:
        mh.fit_mle("y ~ x + g", small).predict(new)
    assert "skiprows" not in str(refusal.value)
