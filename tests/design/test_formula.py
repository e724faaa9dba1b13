import formulaic
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mlogit_helpers as mh
from mlogit_helpers.design.build import build


@pytest.mark.parametrize(
    "right",
    [
        "1",
        "ses * gender * write",
        "0 + ses + write",
        "ses / write",
        "(ses + write + math) ** 2",
        "center(write) + scale(math) + np.log(read) + I(-write ** 2 / 10) + {math * read}",
        "C(gender) + poly(write, 3) + bs(math, df=5)",
        "bs(write, knots=[45, 55], degree=2):gender",
    ],
)
def test_the_design_equals_formulaics_own(students, right):
    design, theirs = build(f"prog ~ {right}", students), formulaic.model_matrix(right, students)
    assert design.names == theirs.columns.tolist()
    assert_allclose(design.x[design.pattern], theirs, atol=1e-10)


def test_natural_splines_span_formulaics_inside_and_outside_the_data(students):
    theirs = formulaic.model_matrix("0 + cr(write, df=4)", students)
    new = pd.DataFrame({"write": np.linspace(0, 100, 50)})
    _, x, position = build("prog ~ cr(write, df=3)", students).encode(new)
    target = np.asarray(theirs.model_spec.get_model_matrix(new))
    assert_allclose(x[position] @ np.linalg.lstsq(x[position], target)[0], target, atol=1e-9)


@pytest.mark.parametrize(
    "name", ["test score", "Sepal.Length", "作文", "点数１", "count", "class", "C", "log", "np"]
)
@pytest.mark.parametrize("template", ["`{}`", "{}", "center(`{}`)", "center({})"])
def test_awkward_column_names(small, name, template):
    data, model = small.rename(columns={"x": name}), f"y ~ {template.format(name)} + C(g)"
    if (
        model.count("test score") > model.count("`")
        or "center(class)" in model
        or "center(`class`)" in model
    ):
        with pytest.raises(mh.MlogitError, match="backticks or rename"):
            mh.fit_mle(model, data)
    else:
        plain = mh.fit_mle(f"y ~ {template.format('x')} + g", small)
        assert_allclose(mh.fit_mle(model, data).summary(), plain.summary())


@pytest.mark.parametrize("name", [0, "1"])
def test_a_dot_never_skips_a_numbered_column(small, name):
    with pytest.raises(mh.MlogitError, match="add_prefix"):
        mh.fit_mle("y ~ .", small.rename(columns={"x": name}))


def test_names_that_differ_only_in_punctuation_stay_apart(students):
    data = students.rename(columns={"write": "a b", "math": "a-b"})
    for template in ("center(`{}`) + center(`{}`)", "I(`{}` - 2 * `{}`)"):
        ours = mh.fit_mle("prog ~ " + template.format("a b", "a-b"), data)
        plain = mh.fit_mle("prog ~ " + template.format("write", "math"), students)
        assert_allclose(ours.summary(), plain.summary())
    with pytest.raises(mh.MlogitError, match="Rename one"):
        wide = students.rename(columns={"write": "x1", "math": "x１"})
        mh.fit_mle("prog ~ center(x1) + center(x１)", wide)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("y ~ I(x - x.mean())", "cannot use"),
        ("y ~ __import__('os')", "cannot use"),
        ("y ~ I(x.values[0])", "cannot use"),
        ("y ~ bs(x, df=len(x))", "cannot use"),
        ("y ~ I(2)", "cannot use"),
        ("y ~ x + x**2", r"write I\(x\*\*2\)"),
        ("y ~ x + log(x)^2", "crosses terms"),
        ("y ~ . - G", "no column 'G'"),
        ("y ~ 2:x", "cannot use"),
        ("y ~ C(g, Treatment('v'))", "set a baseline with a Categorical"),
        ("y ~ I(x * 9 ** 9 ** 9)", "not finite"),
        ("y ~ bs(x, df=1000000000)", "df must be"),
        ("y ~ bs(x, knots=[99])", "inside the data's range"),
        ("y ~ center(x, 2)", "Cannot compute"),
        ("y ~ log(g)", "'g' is a factor"),
        ("y ~ log(poly(x, 2))", "outermost"),
        ("y ~ x + (1 | g)", "Random effects"),
        ("y ~ x | g", "Write the formula"),
        ("x + g", "Write the formula"),
        ("y ~ 0", "Write the formula"),
        ("y + g ~ x", "must be one column"),
        ("y ~ x + y", "both sides"),
        ("y ~ g + C(g):x", r"with and without C\(\)"),
    ],
)
def test_only_listed_things_are_allowed(small, model, message):
    with pytest.raises(mh.MlogitError, match=message):
        mh.fit_mle(model, small)
