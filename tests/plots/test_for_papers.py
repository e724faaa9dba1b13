import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlogit_helpers as mh

from .test_plots import texts

PANELS = {
    mh.plot_calibration: 3,
    mh.plot_marginal_effects: 3,
    mh.plot_odds_ratios: 2,
    mh.plot_predictive_check: 1,
    mh.plot_probabilities: 3,
    mh.plot_trace: 8,
}
LABELS = {"vocation": r"$\nonsense$", "ses": "SES", "middle": "Mid", "write": "$W$", "prog": "P"}


def assert_labelled(figure):
    drawn = texts(figure)
    everything = " ".join(text.get_text() for text in drawn)
    assert LABELS["vocation"] in everything
    assert not any(name in everything for name in LABELS)
    assert not any(text.get_parse_math() for text in drawn if "$" in text.get_text())


@pytest.mark.parametrize("plot", PANELS)
def test_labels_replace_every_name(students_fit, plot):
    assert_labelled(plot(students_fit, labels=LABELS))


@pytest.mark.parametrize("plot", PANELS)
def test_a_plot_keeps_to_the_axes_that_it_is_given(students_fit, plot):
    figure, axes = plt.subplots(1, PANELS[plot] + 1, figsize=(20, 3))
    figure.suptitle("Mine")
    assert plot(students_fit, labels=LABELS, ax=axes[1:]) is figure
    assert [ax.has_data() for ax in figure.axes] == [False] + [True] * PANELS[plot]
    assert [text.get_text() for text in figure.texts] == ["Mine"] and not figure.legends
    assert figure.get_size_inches().tolist() == [20, 3]
    assert_labelled(figure)


def test_a_subfigure_is_filled_with_panels(students_fit):
    figure = plt.figure(figsize=(8, 3))
    left, right = figure.subfigures(1, 2)
    assert mh.plot_odds_ratios(students_fit, ax=right) is figure
    assert (len(left.axes), len(right.axes), figure.get_suptitle()) == (0, 2, "")
    with pytest.raises(mh.MlogitError, match="has axes already"):
        mh.plot_odds_ratios(students_fit, ax=right)


def test_the_users_axes_get_one_scale(students_fit):
    _, (one, other) = plt.subplots(2)
    mh.plot_odds_ratios(students_fit, ax=[one, other])
    assert one.get_xlim() == other.get_xlim()
    assert_allclose(one.get_xticks(), other.get_xticks())


def test_the_wrong_axes_are_refused(students_fit):
    with pytest.raises(mh.MlogitError, match=r"needs 3 axes.*but ax has 1"):
        mh.plot_probabilities(students_fit, ax=plt.subplots()[1])
    with pytest.raises(mh.MlogitError, match="ax must be"):
        mh.plot_probabilities(students_fit, ax="left")


def test_a_figure_says_whether_it_averaged(students_fit):
    figure = mh.plot_probabilities(students_fit, "write", average=True)
    table = students_fit.predict_along("write", average=True)
    assert_allclose(figure.axes[0].lines[0].get_ydata(), table["median"][::3])
    assert "Averaged over individuals" in figure.get_suptitle()
    for average, words in {True: "Averaged over", False: "Held at SES = Mid"}.items():
        _, axes = plt.subplots(3)
        mh.plot_probabilities(students_fit, "write", average=average, labels=LABELS, ax=axes)
        assert words in axes[-1].get_xlabel()


def test_several_columns_make_groups_even_if_one_is_empty(students):
    data = students.assign(g=np.resize(["u", "v"], 200)).query("ses != 'low' or g == 'u'")
    fit, by = mh.fit("prog ~ ses + g", data, seed=1), ["ses", "g"]
    groups = ["low, u", "middle, u", "middle, v", "high, u", "high, v"]
    figure = mh.plot_marginal_effects(fit, by)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == groups
    axes = mh.plot_predictive_check(fit, by).axes
    assert (len(axes), axes[-1].get_title()) == (5, "ses: high, g: v")
    observed = data.query("ses == 'high' and g == 'v'")["prog"].value_counts(sort=False)
    assert_allclose(axes[-1].collections[-1].get_offsets()[:, 0], observed)
