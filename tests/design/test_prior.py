import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import mlogit_helpers as mh
from mlogit_helpers.fitting import posterior_of
from mlogit_helpers.model.mode import find_mode
from mlogit_helpers.model.softmax import probabilities

from .. import answers
from ..answers import ERRORS, coefficients, distance


@pytest.mark.parametrize(
    ("formula", "load"), [("prog ~ ses + write", mh.load_students), (answers.ANES, answers.anes96)]
)
def test_the_default_moves_no_mean_by_half_an_sd(formula, load):
    default, flat = (
        mh.fit(formula, load(), prior=p, seed=1).summary() for p in ("default", "flat")
    )
    assert (abs(default["mean"] - flat["mean"]) < 0.5 * flat["sd"]).all()


def test_the_reference_does_not_matter_even_in_an_empty_cell(students):
    data = students.query("not (ses == 'high' and prog == 'vocation')")
    new, draws = pd.DataFrame({"ses": ["low", "high"], "write": 50}), []
    for seed, order in enumerate(
        [["academic", "general", "vocation"], ["vocation", "general", "academic"]]
    ):
        with pytest.warns(mh.MlogitWarning, match="Separation"):
            reordered = data.assign(prog=data["prog"].cat.reorder_categories(order))
            fit = mh.fit("prog ~ ses + write", reordered, reference=order[0], seed=seed)
        draws.append(fit.predict_draws(new).sortby("category"))
    assert distance(*draws) < ERRORS


def at_the_mode(formula, data):
    strong = mh.Prior(scale=0.3, intercept=0.3)  # so that a flaw would show
    fit = mh.fit(formula, data, prior=strong, prior_only=True, draws=20)
    design, posterior = fit.design, posterior_of(fit.design, fit.scales)
    p = probabilities(posterior.x, find_mode(posterior).b[..., None])[:, design.pattern, 0]
    return pd.DataFrame(p.T, design.rows.index, design.categories)


@given(
    st.sampled_from(
        ["ses * write", "ses * gender", "write * math", "write + I(write**2)", "ses * bs(write)"]
    ),
    st.permutations(["academic", "general", "vocation"]),
    st.permutations("abc"),
    st.floats(0.01, 100) | st.floats(-100, -0.01),
    st.floats(-100, 100),
    st.integers(0, 99),
)
def test_row_order_label_names_and_units_change_nothing(right, order, names, unit, origin, seed):
    data = mh.load_students()
    changed = data.sample(frac=1, random_state=seed).assign(
        prog=lambda d: d["prog"].cat.reorder_categories(order),
        ses=lambda d: d["ses"].cat.rename_categories(names).astype(str),
        write=lambda d: unit * d["write"] + origin,
    )
    expected = at_the_mode(f"prog ~ {right}", data)
    assert_allclose(
        at_the_mode(f"prog ~ {right}", changed).reindex_like(expected), expected, atol=1e-6
    )


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("ses + write", "0 + I(write + 2000) + ses"),
        ("ses * write", "0 + ses + ses:write + write"),
        ("write + math + I(write * math)", "I(write * math) + write + math"),
    ],
)
def test_another_way_to_write_a_model_gets_the_same_prior(students, plain, other):
    assert_allclose(
        at_the_mode(f"prog ~ {other}", students), at_the_mode(f"prog ~ {plain}", students)
    )


def test_scales_mean_what_the_docstring_says(students):
    prior = mh.Prior(scale=1.5, terms={"write": 0.5})
    fit = mh.fit("prog ~ gender + write", students, prior=prior, prior_only=True, seed=1)
    sd = fit.prior_summary()
    assert sd["write"] == pytest.approx(0.5 / students["write"].std(ddof=0))
    assert sd["gender[T.male]"] == pytest.approx(2 * 1.5)
    for reference in fit.categories:
        values, errors = answers.statistics(coefficients(fit.with_reference(reference)))
        assert (abs(values[1] - sd.to_numpy()[:, None]) < ERRORS * errors[1]).all()
        assert (abs(values[0]) < ERRORS * errors[0]).all()
