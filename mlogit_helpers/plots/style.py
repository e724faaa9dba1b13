"""One look for every figure, in which users' labels stay plain text."""

import itertools
import math
import textwrap
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..errors import MlogitError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, then Paul Tol's: both sets were made for colour-blind readers.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
MORE_COLOURS = ("#332288", "#999933", "#882255", "#555555")
GROUP_COLOURS = ("#1B1035", "#8B2A8F", "#F2766B", "#9A9A9A")
EAST_ASIAN_FONTS = ("Noto Sans CJK JP", "Noto Sans JP", "Hiragino Sans", "Yu Gothic", "IPAexGothic")
WIDTH = 7.0  # inches
MAX_HEIGHT = 150.0
DPI = 110


def category_colours(categories: Iterable[Hashable]) -> dict[Hashable, str]:
    """Give each category the colour that it has in every figure, by its position.

    Examples
    --------
    >>> mh.category_colours(["academic", "general", "vocation"])["academic"]
    '#0072B2'
    """
    return dict(zip(categories, itertools.cycle(PALETTE + MORE_COLOURS)))


def group_colours(count: int) -> list:
    """Give colours for groups or chains, from dark to light, unlike those of the categories.

    Examples
    --------
    >>> len(mh.group_colours(3))
    3
    """
    import seaborn as sns

    if count <= len(GROUP_COLOURS):
        return list(GROUP_COLOURS[:count])
    return sns.blend_palette(GROUP_COLOURS[:3], count)


def _settings() -> dict[Any, Any]:
    from matplotlib import font_manager, rcParams, rcParamsDefault

    installed = set(font_manager.get_font_names())
    chosen = rcParams["font.family"]
    fonts = ["DejaVu Sans"] if chosen == rcParamsDefault["font.family"] else chosen
    return {
        "font.family": [
            *fonts,
            *(f for f in EAST_ASIAN_FONTS if f in installed and f not in fonts),
        ],
        "font.size": 11,
        "figure.figsize": (WIDTH, 3.6),
        "figure.dpi": DPI,
        "figure.titlesize": 11,
        "figure.labelsize": 11,
        "figure.constrained_layout.use": True,
        "axes.titlesize": 11,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#E8E8E8",
        "legend.frameon": False,
    }


def set_style() -> None:
    """Make your own Matplotlib and seaborn figures look like the package's."""
    import matplotlib

    matplotlib.rcParams.update(_settings())


def wrap(label: object, width: int = 24) -> str:
    """Break a label into lines, letting a word run a little over before it is cut."""
    text = f"{label:.6g}" if isinstance(label, float) else str(label)
    longest = max(map(len, text.split()), default=0)
    return textwrap.fill(text, longest if width < longest <= width + 4 else width)


def lines_of(labels: Iterable[object]) -> int:
    """Count the lines of text that a list of labels needs when all get equal room."""
    heights = [wrap(label).count("\n") + 1 for label in labels]
    return len(heights) * max(heights, default=1)


def columns_beside(labels: Iterable[object], count: int) -> int:
    """Choose how many of `count` panels go side by side, to the right of these labels."""
    return 3 if count % 3 == 0 and max(len(str(label)) for label in labels) <= 12 else 2


@contextmanager
def panels(
    titles: Sequence[object], columns: int, height: float, heading: str, **sharing: Any
) -> Iterator[tuple["Figure", list["Axes"]]]:
    """Make a figure with one titled panel, `height` inches tall, for each title."""
    import matplotlib.pyplot as plt

    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    heading = "\n".join(wrap(line, 76) for line in heading.split("\n"))
    titles = [wrap(title, 60 // columns - 2) for title in titles]
    height += 0.2 * max(str(title).count("\n") for title in titles)
    if rows * height > MAX_HEIGHT:
        raise MlogitError("That is too much for one figure. Choose fewer terms or groups.")
    size = WIDTH, rows * height + 0.8 + 0.2 * heading.count("\n")
    # Made first: in a notebook this switches figures on, which leaving rc_context would undo.
    figure = plt.figure(figsize=size, dpi=DPI, layout="constrained")
    with plt.rc_context(_settings() | {"text.parse_math": False, "text.usetex": False}):
        grid = figure.subplots(rows, columns, squeeze=False, **sharing)
        axes = list(grid.flat[: len(titles)])
        for spare in grid.flat[len(titles) :]:
            spare.remove()
        for ax in axes[-columns:]:
            ax.tick_params(labelbottom=True)
        for ax, title in zip(axes, titles, strict=True):
            ax.set_title(str(title))
        figure.suptitle(heading)
        yield figure, axes
        for ax in axes:  # ticks are made on demand: make them while these settings hold
            for text in ax.get_xticklabels() + ax.get_yticklabels():
                text.set_parse_math(False)


def label_rows(ax: "Axes", labels: Sequence[object]) -> None:
    """Write the labels down the vertical axis, the first at the top."""
    ax.set_yticks(range(len(labels)), [wrap(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.locator_params(axis="x", nbins=4)


def legend(
    figure: "Figure", handles: Sequence, labels: Sequence[object], title: str | None = None
) -> None:
    """Put a legend below the panels, and make room for it."""
    texts = [wrap(label, 20) for label in labels]
    across = 4 if max(map(len, texts)) <= 13 else 3
    figure.legend(handles, texts, title=title, loc="outside lower center", ncols=across)
    figure.set_figheight(figure.get_figheight() + 0.3 + 0.25 * math.ceil(lines_of(texts) / across))


def label_bottom(axes: Sequence["Axes"], label: str) -> None:
    """Label the horizontal axis of the lowest panel in each column."""
    lowest = {ax.get_subplotspec().colspan.start: ax for ax in axes}  # type: ignore[union-attr]
    for ax in lowest.values():
        ax.set_xlabel(wrap(label, 60 // len(lowest)))


def percent(prob: float) -> str:
    return f"{100 * prob:g}%"
