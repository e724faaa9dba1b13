"""Make nbval allow for Monte Carlo error, and fail on cells that were never executed."""

from functools import partial

from nbval.plugin import IPyNbCell

from .outputs import differences


def pytest_collection_modifyitems(items):
    for item in items:
        if isinstance(item, IPyNbCell):
            item.compare_outputs = partial(compare_outputs, item)
            item.runtest = partial(runtest, item)


def compare_outputs(item, fresh, _stored):
    item.comparison_traceback = differences(item.cell, fresh)
    return not item.comparison_traceback


def runtest(item):
    item.output_timeout = 60  # nbval's five seconds are too few on a busy machine
    kernel = item.parent.kernel
    # IPython honours a closing semicolon only if the cell goes into its history.
    kernel.execute_cell_input = partial(kernel.kc.execute, stop_on_error=False)
    IPyNbCell.runtest(item)
    if item.cell.execution_count is None:
        item.raise_cell_error("This cell was never executed: run `make refresh`")
