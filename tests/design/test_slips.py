"""Each refusal gives a spelling, and running that spelling gives the model that was meant."""

import re
import textwrap
from types import SimpleNamespace

import pytest
from numpy.testing import assert_allclose

import mlogit_helpers as mh
from mlogit_helpers.design.build import build


def refusal(model, data):
    with pytest.raises(mh.MlogitError) as caught:
        build(model, data)
    return str(caught.value)


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("write**2", "write**2"),
        ("(write)**2", "write**2"),
        ("((write))^3", "write**3"),
        ("write**0.5", "write**0.5"),
        ("(write - 50)**2", "(write - 50)**2"),
        ("(write + 50)^2", "(write + 50)**2"),
        ("(write - 1)**2", "(write - 1)**2"),
        ("(write / 10)**2", "(write / 10)**2"),
        ("(write - math)**2", "(write - math)**2"),
        ("(write * math)**2", "(write * math)**2"),
        ("(ses + write**2)**2", "write**2"),
        ("write*write", "write**2"),
        ("write:write", "write**2"),
        ("write * ses * write", "write**2"),
        ("ses:`a b`:`a b`", "`a b`**2"),
        ("(write - 50) * (write - 60)", "(write - 50) * (write - 60)"),
        ("log(write):log( write )", "log(write)**2"),
    ],
)
def test_a_power_outside_i_is_refused(students, slip, meant):
    data = students.assign(**{"a b": students["read"]})
    message = refusal(f"prog ~ write + {slip}", data)
    spelling = re.search(r"crosses terms.*For a power write (.*)\.$", message)[1]
    assert_allclose(build(f"prog ~ {spelling}", data).x, build(f"prog ~ I({meant})", data).x)


@pytest.mark.parametrize("right", ["write - 50", "ses * (write - 50)", "(write + math - 50)**2"])
def test_a_subtracted_number_is_refused(students, right):
    assert "- 50 does nothing" in refusal(f"prog ~ {right}", students)


@pytest.mark.parametrize(
    "right",
    [
        "(write + math)**2",
        "(write + math)^3",
        "(write + math) * (write + math)",
        "(write + math):(write + math)",
        "write * (write + math)",
        "write * math + math:write",
        ".**2",
        "(.)^2",
        ". * .",
        "write * .",
    ],
)
def test_crossing_that_adds_terms_is_allowed(students, right):
    design = build(f"prog ~ {right}", students[["prog", "write", "math"]])
    assert sorted(design.names) == ["Intercept", "math", "write", "write:math"]


@pytest.mark.parametrize(
    ("theirs", "meant"),
    [
        ("ns(write, 3)", "cr(write, df=3)"),
        ("ns(log(write), df = 4)", "cr(log(write), df=4)"),
        ('relevel(factor(ses), ref = "high")', "C(ses, Treatment('high'))"),
        ('Q("a b")', "`a b`"),
        ("i.ses", "C(ses)"),
    ],
)
def test_another_programs_function_is_refused_with_ours(students, theirs, meant):
    data = students.assign(**{"a b": students["read"]})
    spelling = re.search(r"(?:, write|Write) (.*)\.$", refusal(f"prog ~ {theirs}", data))[1]
    assert spelling == meant
    assert build(f"prog ~ {spelling}", data).names[1].startswith(meant.strip("`"))


@pytest.mark.parametrize(
    ("stata", "meant"),
    [
        ("prog i.ses write", "ses + write"),
        ("mlogit prog i.ses c.write, base(2)", "ses + write"),
        ("prog ses##c.write", "ses * write"),
        ("prog c.write##c.write", "write + I(write**2)"),
        ("prog ib2.ses", "C(ses, Treatment('high'))"),
    ],
)
def test_statas_notation_is_translated(students, stata, meant):
    message = refusal(stata, students)
    spelling = re.search(r"Write the formula as '(.*)'\.$", message)[1]
    assert "backticks" not in message
    assert_allclose(build(spelling, students).x, build(f"prog ~ {meant}", students).x)


def test_a_column_may_be_named_like_statas_notation(students):
    data = students.rename(columns={"math": "c.write"})
    assert build("prog ~ c.write", data).names == ["Intercept", "c.write"]


@pytest.mark.parametrize("left", ["cbind(a, b, `c c`)", "c(a,b,`c c`)", "A + b + `c c`"])
@pytest.mark.parametrize("right", ["g", "C(G)", ".", "1"])
def test_a_column_of_counts_per_category_gets_its_melt_line(small, left, right):
    long = small.replace({"c": "c c"})[["y", "g"]]
    table = long.value_counts().unstack("y").reset_index()
    _, *lines = refusal(f"{left} ~ {right}", table).splitlines()
    melt, fit = textwrap.dedent("\n".join(lines)).splitlines()
    names = {"data": table, "mh": SimpleNamespace(fit=mh.fit_mle)}
    exec(melt, names)
    expected = mh.fit_mle(f"y ~ {right}", long).summary()
    assert_allclose(eval(fit, names).summary(), expected, atol=1e-6)
