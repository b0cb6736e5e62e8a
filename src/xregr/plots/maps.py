"""Maps of results."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.options import Data, require_integer
from xregr.plots import text
from xregr.plots.curves import draw_curves
from xregr.plots.drawing import Drawing, panels, pyplot, set_title
from xregr.plots.estimates import MOST_PANELS, Panel, estimates
from xregr.plots.grids import Grid, Stations, grid_of


def map(
    result: Data,
    statistic: str | None = None,
    *,
    variable: Hashable = None,
    alpha: float | None = 0.05,
    fdr: bool = True,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: Any = None,
    columns: int | None = None,
    ax: Any = None,
) -> Drawing:
    """Map a result, stippled where it is significant, with missing cells in grey.

    Lags, groups, predictors and responses get a panel each. A result without a field is drawn
    as points or a curve, with its interval.

    Parameters
    ----------
    result : Dataset or DataArray
        What a verb returned, on a regular or curvilinear grid or at stations.
    statistic : str, optional
        What to draw. By default the slope, or else the correlation.
    variable : str, optional
        One response of a Dataset's result. By default all.
    alpha : float or None
        As in `significant`. None leaves out the stipples.
    fdr : bool
        False tests each cell on its own.
    vmin, vmax : float, optional
        The ends of the colour scale. By default it covers 98% of the cells, and a signed
        statistic's is centred on zero, also if only one end is given.
    cmap : str or Colormap, optional
    columns : int, optional
        Panels in a row.
    ax : Axes, or one for each panel, optional
        They may be cartopy's, in any projection.

    Returns
    -------
    Drawing
        With the artists ``field stipples colorbar``.
    """
    pyplot()
    found = estimates(result, statistic, variable, alpha, fdr)
    grids = [grid_of(estimate.data["value"]) for estimate in found]
    mapped = [(estimate, grid) for estimate, grid in zip(found, grids, strict=True) if grid]
    if not mapped:
        sizes = [estimate.data["value"].sizes for estimate in found]
        along = ["lag" if "lag" in s else max(s, key=s.__getitem__, default=None) for s in sizes]
        return draw_curves(found, along, ax)

    counts = [_count_panels(estimate, grid) for estimate, grid in mapped]
    drawing = _new_panels(ax, counts, mapped[0][1].aspect, columns)
    remaining = iter(drawing.axes)
    for (estimate, grid), count in zip(mapped, counts, strict=True):
        axes = [next(remaining) for _ in range(count)]
        style, extend = _colours(estimate, vmin, vmax, cmap)
        parts = estimate.parts(_panel_dims(estimate, grid))
        for panel, (name, part) in zip(axes, parts, strict=True):
            _draw_panel(drawing, panel, grid, part, style, shaped=ax is None)
            set_title(panel, name)
            if ax is None and count > 1:
                _label_outer(panel, axes)
        _add_colorbar(drawing, axes, estimate, extend)
    return drawing


def _panel_dims(estimate: Panel, grid: Grid) -> list[Hashable]:
    return [dim for dim in estimate.data["value"].dims if dim not in grid.order]


def _count_panels(estimate: Panel, grid: Grid) -> int:
    sizes = {dim: estimate.data.sizes[dim] for dim in _panel_dims(estimate, grid)}
    if (count := math.prod(sizes.values())) > MOST_PANELS:
        raise ValueError(
            f"{sizes} would make {count} maps, and a figure holds {MOST_PANELS}. Select some of "
            f"the result with .sel or .isel, or average it."
        )
    return count


def _new_panels(ax: Any, counts: Sequence[int], aspect: float, columns: int | None) -> Drawing:
    total = sum(counts)
    if columns is None:
        # Panels that share a colour bar fill whole rows.
        shared = len(counts) > 1 and max(counts) > 1
        fitting = [n for n in range(1, 7) if not shared or math.gcd(*counts) % n == 0]
        ideal = math.sqrt(total * 1.3 / aspect)
        columns = min(fitting, key=lambda n: abs(math.log(n / ideal)) + 0.2 * (-total % n))
    require_integer("columns", columns, least=1)
    columns = min(columns, total)
    rows = math.ceil(total / columns)
    width = min((8 if columns == 1 else 10) / columns, 4.2 * aspect)
    if max(counts) == 1:
        size = (columns * (max(width, 3.6) + 0.7), rows * (width / aspect + 1.35))
    else:
        size = (columns * (width + 0.15) + 0.6, rows * (width / aspect + 0.35) + 1.2 * len(counts))
    return panels(ax, total, size, columns, layout="compressed")


def _colours(
    estimate: Panel, vmin: float | None, vmax: float | None, cmap: Any
) -> tuple[dict[str, Any], str]:
    """The scale, and which of its ends some cells lie beyond."""
    from matplotlib.colors import Normalize

    values = estimate.data["value"].values
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    if signed := estimate.signed:
        given = vmin if vmax is None else vmax
        reach = abs(given or 0) or np.quantile(abs(values), 0.98) or abs(values).max() or 1
        low, high = -reach, reach
    else:
        low, high = np.quantile(values, [0.01, 0.99])
        low, high = (low, high) if low < high else (values.min(), max(values.max(), low + 1))
    low, high = low if vmin is None else vmin, high if vmax is None else vmax
    if not low < high:
        raise ValueError(f"vmin must lie below vmax, but the scale would run from {low} to {high}.")
    extend = ["neither", "min", "max", "both"][
        int(values.min() < low) + 2 * int(values.max() > high)
    ]
    default = "RdBu_r" if signed else "viridis"
    return {"norm": Normalize(low, high), "cmap": default if cmap is None else cmap}, extend


def _draw_panel(
    drawing: Drawing, ax: Any, grid: Grid, data: xr.Dataset, style: dict[str, Any], shaped: bool
) -> None:
    where = _coordinate_system(ax, grid)
    drawing.add("field", grid.paint(ax, grid.arrange(data["value"]), **style, **where))
    if not where:
        _mark_axes(ax, grid)
        if shaped:
            ax.set_box_aspect(1 / grid.aspect)
    if isinstance(grid, Stations) and not where:
        _name_stations(ax, grid, data)
    if "significant" in data:
        _stipple(drawing, ax, grid, data, where)


def _name_stations(ax: Any, grid: Stations, data: xr.Dataset) -> None:
    names = data[next(iter(grid.order))].values
    if names.dtype.kind in "OU" and len(names) <= 20:
        for name, x, y in zip(names, grid.x, grid.y, strict=True):
            ax.annotate(
                text.literal(name), (x, y), (0, 8), textcoords="offset points", ha="center",
                fontsize="small",
            )  # fmt: skip


def _stipple(
    drawing: Drawing, ax: Any, grid: Grid, data: xr.Dataset, where: dict[str, Any]
) -> None:
    field, values = drawing.artists["field"][-1], grid.arrange(data["value"])
    cells, x, y = grid.dots(_inches(ax))
    passed = grid.arrange(data["significant"])[cells]
    dark = field.to_rgba(values[cells][passed])[:, :3] @ [0.3, 0.59, 0.11] < 0.35
    room = math.prod(_inches(ax)) * 72**2 / x.size
    size = field.get_sizes()[0] / 9 if isinstance(grid, Stations) else np.clip(room / 25, 2, 6)
    colours = np.where(dark[:, None], [0.9] * 3, [0.1] * 3)
    limits = ax.get_xlim(), ax.get_ylim()
    dots = ax.scatter(x[passed], y[passed], size, color=colours, linewidths=0, zorder=2.2, **where)
    ax.set(xlim=limits[0], ylim=limits[1])
    drawing.add("stipples", dots)


def _coordinate_system(ax: Any, grid: Grid) -> dict[str, Any]:
    if not hasattr(ax, "coastlines"):
        return {}
    if grid.scales:
        raise ValueError(
            f"cartopy axes need latitude and longitude, which {list(grid.order)} are not. Add "
            f"them as coordinates, or pass plain axes."
        )
    from cartopy.crs import PlateCarree

    return {"transform": PlateCarree()}


def _inches(ax: Any) -> tuple[float, float]:
    box = ax.get_position().transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def _mark_axes(ax: Any, grid: Grid) -> None:
    from matplotlib.ticker import MaxNLocator

    if grid.scales:
        grid.scales[0].mark(ax.xaxis)
        grid.scales[1].mark(ax.yaxis)
        ax.yaxis.set_inverted(grid.downwards)
        return
    for axis, inches, sides in zip((ax.xaxis, ax.yaxis), _inches(ax), ("WE", "SN"), strict=True):
        bins = int(np.clip(inches * (1.4 if sides == "WE" else 2), 3, 7))
        axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 3, 4, 5, 6, 10]))
        axis.set_major_formatter(lambda value, _, sides=sides: _degrees(value, sides))
    ax.tick_params(labelsize="small")


def _degrees(value: float, sides: str) -> str:
    value = round((value + 180) % 360 - 180, 6)
    return f"{abs(value):g}°{sides[int(value > 0)] if value % 180 else ''}"


def _label_outer(ax: Any, group: Sequence[Any]) -> None:
    place = ax.get_subplotspec()
    if not place.is_first_col():
        ax.tick_params(labelleft=False)
        ax.set_ylabel("")
    if group.index(ax) + place.get_gridspec().ncols < len(group):
        ax.tick_params(labelbottom=False)
        ax.set_xlabel("")


def _add_colorbar(drawing: Drawing, axes: Sequence[Any], estimate: Panel, extend: str) -> None:
    columns = len({round(ax.get_position(original=True).x0, 3) for ax in axes})
    width = _inches(axes[0])[0] * columns
    shrink = min(1.0, 4.5 / width)
    # Without a layout engine the bar's space is cut from the axes, tick labels and all.
    laid_out = axes[0].figure.figure.get_constrained_layout()
    room = {"fraction": 0.25, "pad": 0.03} if laid_out else {"fraction": 0.08, "pad": 0.1}
    bar = axes[0].figure.colorbar(
        drawing.artists["field"][-1], ax=axes, location="bottom", extend=extend, shrink=shrink,
        aspect=width * shrink / 0.13, **room,
    )  # fmt: skip
    letters = int(np.clip(14 * width, 40, 100))
    lines = [text.caption(estimate.title, estimate.units, letters)]
    if "significant" in estimate.data:
        test = estimate.data["significant"]
        lines.append(f"{'dots:' if test.any() else 'nowhere'} {test.attrs['long_name']}")
    bar.set_label("\n".join(lines))
    bar.formatter.set_powerlimits((-5, 6))
    bar.ax.locator_params(nbins=6)
    drawing.add("colorbar", bar)
