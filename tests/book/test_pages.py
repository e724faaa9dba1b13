"""Rules for every notebook that running it cannot check."""

import itertools
import re

import nbformat
import pytest

from book.tools import outputs, results
from book.tools.refresh import ROOT

HIDDEN = {"remove-cell", "remove-output"}


@pytest.fixture(params=sorted(ROOT.glob("book/*.ipynb")), ids=lambda path: path.stem)
def cells(request):
    return nbformat.read(request.param, as_version=4).cells


def test_no_cell_is_exempt_from_the_check(cells):
    for cell in cells:
        marks = cell.source + " ".join(cell.metadata.get("tags", []))
        assert not re.search("nbval.(skip|ignore|raises)|raises-exception", marks, re.IGNORECASE)


def unchecked_figures(cells):
    """List the figures whose section shows no result that the check compares."""
    starts = (
        bool(re.search("^## ", c.source, re.MULTILINE)) and c.cell_type == "markdown" for c in cells
    )
    numbered, unchecked = zip(itertools.accumulate(starts), cells, strict=True), []
    for _, section in itertools.groupby(numbered, key=lambda pair: pair[0]):
        code = [cell for _, cell in section if cell.cell_type == "code"]
        figures = [cell for cell in code if outputs.is_figure(cell)]
        on_page = [c for c in code if not HIDDEN & {*c.metadata.get("tags", [])}]
        if not any(results.seen(cell) for cell in on_page if cell not in figures):
            unchecked += [cell.source for cell in figures]
    return unchecked


def test_each_figure_shares_its_section_with_checked_numbers(cells):
    assert unchecked_figures(cells) == []


def test_each_tolerance_is_smaller_than_its_number(cells):
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert [(c.source[:50], problem) for c in code for problem in results.too_noisy(c)] == []


def test_figures_and_captions_come_together(cells):
    for cell in cells:
        assert outputs.is_figure(cell) == ("figure" in cell.metadata.get("mystnb", {})), cell.source


def test_outputs_are_whole_and_hold_no_paths(cells):
    for cell in cells:
        text = outputs.text_of(cell.get("outputs", []))
        assert not re.search(r"<t[dh]>\.\.\.</t[dh]>|/(tmp|home|root|Users)/|site-packages", text)
