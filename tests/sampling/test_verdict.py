from dataclasses import replace

import pytest

import mlogit_helpers as mh

from ..simulate import continuous


@pytest.mark.slow
def test_healthy_fits_of_many_coefficients_pass_and_a_faulty_one_does_not():
    fit = mh.fit(*continuous(1000, 29, 10), seed=1)
    assert fit.diagnose().ok
    for fault in (lambda chain: chain + 0.5 * chain.std(), lambda chain: 2 * chain - chain.mean()):
        b = fit.draws.b.copy()
        b[4, 17, 0] = fault(b[4, 17, 0])
        assert "chains disagree" in repr(replace(fit, draws=replace(fit.draws, b=b)).diagnose())


@pytest.mark.parametrize(
    ("stat", "value", "problem"),
    [("diverging", True, "Divergences"), ("tree_depth", 10, "tree depth")],
)
def test_the_samplers_own_alarms_fail_the_verdict(students_fit, stat, value, problem):
    values = students_fit.draws.stats[stat].copy()
    values[0, 0] = value
    draws = replace(students_fit.draws, stats=students_fit.draws.stats | {stat: values})
    (found,) = replace(students_fit, draws=draws).diagnose().problems
    assert problem in found
