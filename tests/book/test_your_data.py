"""A copy of the template notebook works elsewhere, with only its first code cell changed."""

import matplotlib.image
import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient.exceptions import CellExecutionError
from statsmodels.datasets import anes96

import mlogit_helpers as mh
from book.tools.outputs import text_of
from book.tools.refresh import ROOT, execute

from .. import answers

pytestmark = pytest.mark.slow

FIGURES = ["calibration", "odds-ratios", "marginal-effects", "probabilities"]
FILES = {
    *(f"{name}.{kind}" for name in FIGURES for kind in ["png", "pdf"]),
    *["table.csv", "table.html", "coefficients.csv", "marginal-effects.csv"],
    *["fit.nc", "methods.md"],
}
DEFAULTS = {"REFERENCE": None, "COUNTS": None, "LEVELS": {}, "PRIOR": "default", "DRAWS": 1000}


def run_copy(folder, data, **settings):
    """Run the notebook in `folder` on a CSV file of `data`, and give the text that it shows."""
    data.to_csv(folder / "my data.csv", index=False)
    notebook = nbformat.read(ROOT / "book" / "your-data.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    lines = [f"{name} = {value!r}" for name, value in (DEFAULTS | settings).items()]
    reading = ["import pandas as pd", "data = pd.read_csv('my data.csv')", "OUTPUT = 'results'"]
    cells[0].source = "\n".join([*reading, *lines])
    execute(notebook, folder)
    return "\n".join(text_of(cell.outputs) for cell in cells)


def test_anes96(tmp_path):
    data = anes96.load_pandas().data.astype({"PID": int})
    terms = ["logpopul", "selfLR", "age", "educ", "income"]
    formula = "PID ~ " + " + ".join(terms)
    shown = run_copy(tmp_path, data, FORMULA=formula, REFERENCE=0)
    results = tmp_path / "results"
    assert {path.name for path in results.iterdir()} == FILES

    fit = mh.load(results / "fit.nc")
    assert (fit.n_obs, fit.reference, fit.categories) == (944, 0, [*range(7)])
    table = pd.read_csv(results / "table.csv", index_col="term")
    assert list(table.columns) == list("123456") and list(table.index[:5]) == terms
    assert table.to_numpy().tolist() == fit.table().to_numpy().tolist()
    assert table.loc["selfLR", "6"] in (results / "table.html").read_text(encoding="utf-8")

    coefficients = pd.read_csv(results / "coefficients.csv", index_col=["category", "term"])
    estimate = mh.fit_mle(formula, data).summary()["estimate"].to_numpy()
    assert ((coefficients["lower"] < estimate) & (estimate < coefficients["upper"])).all()
    effects = pd.read_csv(results / "marginal-effects.csv")
    assert len(effects) == 7 * 5 and np.allclose(effects.groupby("term")["mean"].sum(), 0)

    assert shown.count("a picture") == len(FIGURES)
    for name in FIGURES:
        assert matplotlib.image.imread(results / f"{name}.png").std() > 0
        assert (results / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    methods = (results / "methods.md").read_text(encoding="utf-8")
    for fact in [formula, "7 categories", "944 individuals", "1,000 kept draws", "CmdStan 2."]:
        assert fact in methods
    assert "fish" not in shown + methods and str(tmp_path) not in shown


def test_gss_counts_take_the_large_data_sampler(tmp_path):
    data, formula = answers.gss(), "wrkstat ~ age + gender + educcat"
    shown = run_copy(tmp_path, data, FORMULA=formula, REFERENCE="Full-Time", COUNTS="n")
    results = tmp_path / "results"
    assert {path.name for path in results.iterdir()} == FILES

    table = pd.read_csv(results / "table.csv", index_col="term")
    assert set(table.columns) == set(data["wrkstat"]) - {"Full-Time"}
    assert (table.loc["Baseline of gender"] == "Female").all()
    methods = (results / "methods.md").read_text(encoding="utf-8")
    for fact in [f"{data['n'].sum():,} individuals, recorded as counts", "an independence"]:
        assert fact in methods
    assert "CmdStan" not in methods and "divergent" not in methods
    assert "the predictors clearly help" in shown


def test_awkward_labels_blanks_and_a_flat_prior(tmp_path, students):
    labels = {"academic": "$5_to_$10", "general": "<b>*a*</b>", "vocation": "`b`"}
    data = students.assign(**{"my choice": students["prog"].cat.rename_categories(labels)})
    data["write"] = data["write"].mask(data.index < 3)
    levels = {"my choice": list(labels.values()), "ses": ["low", "middle", "high"]}
    formula = "`my choice` ~ ses * write"
    shown = run_copy(tmp_path, data, FORMULA=formula, LEVELS=levels, PRIOR="flat")

    methods = (tmp_path / "results" / "methods.md").read_text(encoding="utf-8")
    for fact in ["`$5_to_$10` as the reference", "`low` for `ses`", "(3 of 200)", "flat priors"]:
        assert fact in methods
    assert "<b>" not in (tmp_path / "results" / "table.html").read_text(encoding="utf-8")
    assert "MlogitWarning: Dropped 3 of 200" in shown and "ipykernel" not in shown


@pytest.mark.parametrize(
    ("levels", "message"),
    [({"ses": ["low", "middle"]}, r"lacks \['high'\]"), ({"food": []}, "LEVELS names 'food'")],
)
def test_wrong_levels_stop_the_run(tmp_path, students, levels, message):
    with pytest.raises(CellExecutionError, match=message):
        run_copy(tmp_path, students, FORMULA="prog ~ ses", LEVELS=levels)
