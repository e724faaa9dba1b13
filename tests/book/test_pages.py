"""Rules for every notebook that running it cannot check."""

import itertools
import re

import nbformat
import pytest

from book.tools import outputs
from book.tools.refresh import ROOT


@pytest.fixture(params=sorted(ROOT.glob("book/*.ipynb")), ids=lambda path: path.stem)
def cells(request):
    return nbformat.read(request.param, as_version=4).cells


def test_no_cell_is_exempt_from_the_check(cells):
    for cell in cells:
        marks = cell.source + " ".join(cell.metadata.get("tags", []))
        assert not re.search("nbval.(skip|ignore|raises)|raises-exception", marks, re.IGNORECASE)


def test_each_figure_shares_its_section_with_checked_numbers(cells):
    starts = (
        bool(re.search("^## ", c.source, re.MULTILINE)) and c.cell_type == "markdown" for c in cells
    )
    numbered = zip(itertools.accumulate(starts), cells, strict=True)
    for _, section in itertools.groupby(numbered, key=lambda pair: pair[0]):
        code = [cell for _, cell in section if cell.cell_type == "code"]
        if figures := [cell for cell in code if outputs.is_figure(cell)]:
            assert any(outputs.read(c.outputs)[1] for c in code if c not in figures), figures[
                0
            ].source


def test_figures_and_captions_come_together(cells):
    for cell in cells:
        assert outputs.is_figure(cell) == ("figure" in cell.metadata.get("mystnb", {})), cell.source


def test_outputs_are_whole_and_hold_no_paths(cells):
    for cell in cells:
        text = outputs.text_of(cell.get("outputs", []))
        assert not re.search(r"<t[dh]>\.\.\.</t[dh]>|/(tmp|home|root|Users)/|site-packages", text)
