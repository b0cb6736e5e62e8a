"""The axes that a plot draws on, and what it hands back."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DATA, FIT, MARK, GUIDE = "#2b6a9e", "#c0392b", "#d98200", "0.45"
#: For several records on one axes.
PALETTE = (DATA, FIT, "#1b7f5c", MARK, "#7b52a1", "#3a3a3a", "#c2569b", "#4aa3c7")


@dataclass(repr=False)
class Drawing:
    """What a plot drew.

    Attributes
    ----------
    figure : matplotlib.figure.Figure
    axes : list of matplotlib.axes.Axes
        The panels, row by row.
    artists : dict of str to list
        For each role, such as "field" or "line", its artists in the order of drawing.
    """

    figure: "Figure"  # noqa: UP037  (`inspect.signature` would look the name up.)
    axes: list[Any]
    artists: dict[str, list[Any]] = field(default_factory=dict)

    def add(self, role: str, artist: Any) -> None:
        self.artists.setdefault(role, []).extend(artist if isinstance(artist, list) else [artist])

    def __repr__(self) -> str:
        return f"<Drawing of {', '.join(self.artists)} on {len(self.axes)} axes>"


def pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Install it with: pip install matplotlib"
        ) from error
    return pyplot


def panels(
    ax: Any, count: int, size: tuple[float, float], columns: int = 1, **grid: Any
) -> Drawing:
    """The user's axes, or else a new figure of `size` inches."""
    if ax is not None:
        axes = list(np.ravel(ax))
        if len(axes) != count or not all(isinstance(one, pyplot().Axes) for one in axes):
            raise ValueError(
                f"This plot has {count} panel(s), so ax must hold {count} matplotlib Axes, not "
                f"{len(axes)} of type {type(axes[0] if axes else ax).__name__}."
            )
        return Drawing(axes[0].figure.figure, axes)
    grid.setdefault("layout", "constrained")
    figure, cells = pyplot().subplots(
        math.ceil(count / columns), columns, figsize=size, squeeze=False, **grid
    )
    for unused in cells.flat[count:]:
        unused.remove()
    return Drawing(figure, list(cells.flat[:count]))


def inches(ax: Any) -> tuple[float, float]:
    box = ax.get_position().transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def label_axes(ax: Any, x: str, y: str) -> None:
    ax.set(xlabel=x, ylabel=y)
    ax.spines[["top", "right"]].set_visible(False)


def set_title(ax: Any, text: str) -> None:
    ax.set_title(text, loc="left", fontsize="medium")


def zero_line(ax: Any) -> None:
    ax.axhline(0, color=GUIDE, linewidth=0.7, zorder=1.5)


def fit_style(colour: Any = FIT) -> dict[str, Any]:
    """A fitted curve, edged in white to stand out of a crowd."""
    from matplotlib.patheffects import withStroke

    edge = withStroke(linewidth=3, foreground="white", alpha=0.75)
    return {"color": colour, "linewidth": 1.7, "zorder": 2.6, "path_effects": [edge]}


def legend(ax: Any, source: Any = None) -> None:
    """Beneath the panel, where it hides no data. It may explain another, the `source`."""
    if not (handles := (source or ax).get_legend_handles_labels()[0]):
        return
    below = pyplot().matplotlib.transforms.offset_copy(
        ax.transAxes, ax.figure.figure, y=-32 - 12 * ax.get_xlabel().count("\n"), units="points"
    )
    handles.sort(key=lambda handle: handle not in (source or ax).lines)
    longest = max(len(handle.get_label()) for handle in handles)
    columns = int(np.clip(15 * inches(ax)[0] // (longest + 7), 1, 2 if len(handles) == 4 else 3))
    ax.legend(
        handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below,
        frameon=False, ncols=columns, fontsize="small", columnspacing=1.2,
    )  # fmt: skip
