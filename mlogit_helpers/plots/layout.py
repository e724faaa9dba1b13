"""Where a figure's panels go: in a new figure, or in axes that the user supplies."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import MlogitError, listing
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

type Target = "Axes | Sequence[Axes] | np.ndarray | SubFigure | Figure | None"

MAX_HEIGHT = 150.0  # inches
PLAIN_TEXT: dict[Any, Any] = {"text.parse_math": False, "text.usetex": False}


@dataclass(frozen=True)
class Panels:
    """The panels of a figure that the package made, and so may label and resize."""

    figure: "Figure"
    axes: list["Axes"]

    def label_side(self, label: str) -> None:
        self.figure.supylabel(label)

    def label_bottom(self, label: str, note: str = "") -> None:
        """Label the lowest panel in each column. The heading already says what `note` does."""
        lowest = {ax.get_subplotspec().colspan.start: ax for ax in self.axes}  # type: ignore[union-attr]
        for ax in lowest.values():
            ax.set_xlabel(style.wrap(label, 60 // len(lowest)))

    def legend(self, handles: Sequence, labels: Sequence[object], title: str | None = None) -> Any:
        """Put a legend below the panels, and make room for it."""
        texts = [style.wrap(label, 20) for label in labels]
        across = 4 if max(map(len, texts)) <= 13 else 3
        room = 0.3 + 0.25 * math.ceil(style.lines_of(texts) / across)
        self.figure.set_figheight(self.figure.get_figheight() + room)
        return self.figure.legend(
            handles, texts, title=title, loc="outside lower center", ncols=across
        )

    def align(self, axis: str) -> None:
        """Give all panels one range on the "x" or "y" axis. Here they share it already."""


class BorrowedPanels(Panels):
    """Panels in the user's figure. Everything is written on the axes, and nothing around them."""

    def label_side(self, label: str) -> None:
        for ax in self.axes:
            if not any(_is_left_of(other, ax) for other in self.axes):
                ax.set_ylabel(style.wrap(label, _characters(ax.bbox.height / self.figure.dpi)))

    def label_bottom(self, label: str, note: str = "") -> None:
        """Label the lowest panels. With no heading, `note` says there what was drawn."""
        for ax in self.axes:
            if not any(_is_below(other, ax) for other in self.axes):
                width = _characters(ax.bbox.width / self.figure.dpi)
                ax.set_xlabel("\n".join(style.wrap(line, width) for line in (label, note) if line))

    def legend(self, handles: Sequence, labels: Sequence[object], title: str | None = None) -> Any:
        """Put a legend beside the last panel if the layout will make room, or else inside it."""
        texts = [style.wrap(label, 20) for label in labels]
        options: dict[str, Any] = {"fontsize": "small", "title_fontsize": "small"}
        if self.figure.get_constrained_layout():
            options |= {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
        return self.axes[-1].legend(handles, texts, title=title, **options)

    def align(self, axis: str) -> None:
        limits = [getattr(ax, f"get_{axis}lim")() for ax in self.axes]
        for ax in self.axes:
            ax.set(**{f"{axis}lim": (np.min(limits), np.max(limits))})


def _is_left_of(one: "Axes", other: "Axes") -> bool:
    return one.bbox.x1 <= other.bbox.x0 and one.bbox.fully_containsy(other.bbox.intervaly.mean())


def _is_below(one: "Axes", other: "Axes") -> bool:
    return one.bbox.y1 <= other.bbox.y0 and one.bbox.fully_containsx(other.bbox.intervalx.mean())


def _characters(inches: float) -> int:
    """Guess how many characters of a label fit in a length, at the usual 10 points."""
    return max(16, int(13 * inches))


@contextmanager
def panels(
    target: Target,
    titles: Sequence[object],
    columns: int,
    height: float,
    heading: str,
    **sharing: Any,
) -> Iterator[Panels]:
    """Give a titled panel for each title. `height` and `heading` are for a new figure only."""
    columns = min(columns, len(titles))
    if target is None:
        yield from _in_new_figure(titles, columns, height, heading, sharing)
    else:
        yield from _in_users_figure(target, titles, columns, sharing)


def _in_new_figure(
    titles: Sequence[object], columns: int, height: float, heading: str, sharing: dict
) -> Iterator[Panels]:
    import matplotlib.pyplot as plt

    rows = math.ceil(len(titles) / columns)
    heading = "\n".join(style.wrap(line, 76) for line in heading.split("\n"))
    wrapped = [style.wrap(title, 60 // columns - 2) for title in titles]
    height += 0.2 * max(title.count("\n") for title in wrapped)
    if rows * height > MAX_HEIGHT:
        raise MlogitError("That is too much for one figure. Choose fewer terms or groups.")
    size = style.WIDTH, rows * height + 0.8 + 0.2 * heading.count("\n")
    # Made first: in a notebook this switches figures on, which leaving rc_context would undo.
    figure = plt.figure(figsize=size, dpi=style.DPI, layout="constrained")
    with plt.rc_context(style.settings() | PLAIN_TEXT):
        axes = _subplots(figure, len(titles), columns, sharing)
        for ax, title in zip(axes, wrapped, strict=True):
            ax.set_title(title)
        figure.suptitle(heading)
        yield Panels(figure, axes)
        for ax in axes:  # ticks are made on demand: make them while these settings hold
            for text in ax.get_xticklabels() + ax.get_yticklabels():
                text.set_parse_math(False)


def _in_users_figure(
    target: Target, titles: Sequence[object], columns: int, sharing: dict
) -> Iterator[Panels]:
    from matplotlib import rc_context, rcParams
    from matplotlib.figure import FigureBase

    if isinstance(target, FigureBase):
        if target.axes:
            raise MlogitError("That figure has axes already. Pass the axes, or an empty subfigure.")
        axes = _subplots(target, len(titles), columns, sharing)
    else:
        axes = _checked(target, titles)
    figure: Any = axes[0].get_figure(root=True)
    fonts = style.with_east_asian(rcParams["font.family"])
    with rc_context(PLAIN_TEXT | {"font.family": fonts}):
        for ax, title in zip(axes, titles, strict=True):
            ax.set_title(style.wrap(title, _characters(ax.bbox.width / figure.dpi)))
        yield BorrowedPanels(figure, axes)
    for ax in axes:  # their texts were made before these settings held
        ticks = ax.get_xticklabels() + ax.get_yticklabels()
        for text in [ax.title, ax.xaxis.label, ax.yaxis.label, *ticks]:
            family = style.with_east_asian(text.get_fontfamily())
            text.set(parse_math=False, usetex=False, fontfamily=family)


def _subplots(figure: Any, count: int, columns: int, sharing: dict) -> list["Axes"]:
    grid = figure.subplots(math.ceil(count / columns), columns, squeeze=False, **sharing)
    axes = list(grid.flat[:count])
    for spare in grid.flat[count:]:
        spare.remove()
    for ax in axes[-columns:]:
        ax.tick_params(labelbottom=True)
    return axes


def _checked(target: Target, titles: Sequence[object]) -> list["Axes"]:
    from matplotlib.axes import Axes

    axes = list(np.array(target, dtype=object).flat)
    if not all(isinstance(ax, Axes) for ax in axes):
        raise MlogitError("ax must be a list or array of Matplotlib Axes, or a SubFigure.")
    if len(axes) != len(titles):
        raise MlogitError(
            f"This figure needs {len(titles)} axes, one for each of {listing(titles)}, but ax has "
            f"{len(axes)}. Pass that many, or a SubFigure."
        )
    return axes
