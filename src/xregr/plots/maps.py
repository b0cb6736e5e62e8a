"""Maps of results."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.checks import require_integer
from xregr.plots import marks, projections, text
from xregr.plots.coastlines import draw_coastlines
from xregr.plots.colours import Colours, Scale
from xregr.plots.curves import draw_curves
from xregr.plots.drawing import Drawing, inches, panels, set_title
from xregr.plots.estimates import MOST_PANELS, Panel, estimates
from xregr.plots.grids import Grid, Stations, grid_of
from xregr.time.dims import Labelled


@dataclass(frozen=True)
class Style:
    colours: Colours
    hatch_insignificant: bool = False
    hatch_label: str | None = None
    coastlines: bool = False
    projection: Any = None
    columns: int | None = None


def map(
    result: Labelled,
    statistic: str | None = None,
    *,
    variable: Hashable = None,
    alpha: float | None = 0.05,
    fdr: bool = True,
    hatch: bool | xr.DataArray | None = None,
    hatch_label: str | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    levels: int | Sequence[float] | None = None,
    cmap: Any = None,
    coastlines: bool = True,
    projection: Any = None,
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
        Any of its variables. By default the slope, correlation or difference.
    variable : str, optional
        One response of a Dataset's result. By default all.
    alpha : float or None
        As in `significant`. None leaves out the stipples.
    fdr : bool
        False tests each cell on its own.
    hatch : bool or DataArray of bool, optional
        True hatches what is not significant, in place of the stipples. A mask is hatched where
        it is true. Stations are crossed.
    hatch_label : str, optional
        What the mask means.
    vmin, vmax : float, optional
        The ends of the colour scale. By default it covers 98% of the cells. A signed statistic's
        is centred on zero, also if only one end is given, or starts there if 98% share a sign.
    levels : int or list of float, optional
        About so many steps of colour, or their edges.
    cmap : str or Colormap, optional
    coastlines : bool
        Draw Natural Earth's, where the axes are longitude and latitude.
    projection : cartopy.crs.Projection or str, optional
        A name, such as "Robinson", is centred on the data. It needs cartopy.
    columns : int, optional
        Panels in a row.
    ax : Axes, or one for each panel, optional
        They may be cartopy's, in any projection.

    Returns
    -------
    Drawing
        With the artists ``field coastlines stipples hatching colorbar``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas
    >>> tas.regr.trend(per="decade").regr.plot.map()
    <Drawing of field, coastlines, stipples, colorbar on 1 axes>
    """
    colours = Colours(vmin, vmax, levels, cmap)
    style = Style(colours, hatch is True, hatch_label, coastlines, projection, columns)
    found = estimates(result, statistic, variable, alpha, fdr, _mask(hatch))
    grids = [grid_of(estimate.data["value"]) for estimate in found]
    mapped = [(estimate, grid) for estimate, grid in zip(found, grids, strict=True) if grid]
    if not mapped:
        sizes = [estimate.data["value"].sizes for estimate in found]
        along = ["lag" if "lag" in s else max(s, key=s.__getitem__, default=None) for s in sizes]
        return draw_curves(found, along, ax)
    return draw_fields(mapped, style, ax)


def draw_fields(mapped: Sequence[tuple[Panel, Grid]], style: Style, ax: Any) -> Drawing:
    """Each estimate has a colour bar, and a panel for each of its fields."""
    if style.hatch_insignificant and not all("significant" in each.data for each, _ in mapped):
        raise ValueError(
            "hatch=True marks what is not significant, so it needs alpha and a statistic with "
            "p-values, such as a slope. Or pass a mask: hatch=~result.regr.significant()."
        )
    counts = [_count_panels(estimate, grid) for estimate, grid in mapped]
    scales = [style.colours.scale(estimate) for estimate, _ in mapped]
    drawing = _new_panels(ax, counts, mapped[0][1], style)
    remaining = iter(drawing.axes)
    for (estimate, grid), count, scale in zip(mapped, counts, scales, strict=True):
        axes = [next(remaining) for _ in range(count)]
        parts = estimate.parts(_panel_dims(estimate, grid))
        for panel, (name, part) in zip(axes, parts, strict=True):
            if style.projection is not None:
                projections.fit_to_grid(panel, grid, labelled=len(drawing.axes) == 1)
            elif ax is None:
                panel.set_box_aspect(1 / grid.aspect)
            _draw_panel(drawing, panel, grid, part, scale, style)
            set_title(panel, name)
            if ax is None and count > 1:
                _label_outer(panel, axes)
        bar, letters = _add_colorbar(drawing, axes, scale)
        caption = text.caption(estimate.heading, estimate.units, letters)
        if ax is None and count == 1 and not name:
            # In the middle, where a title of the user's own replaces it.
            panel.set_title(text.caption(estimate.heading, width=letters), fontsize="medium")
            caption = text.units_alone(estimate.units)
        key = [text.caption(line, width=letters) for line in _key(estimate.data, grid, style)]
        bar.set_label("\n".join(filter(None, [caption, *key])))
    return drawing


def _mask(hatch: Any) -> xr.DataArray | None:
    if hatch is None or isinstance(hatch, bool):
        return None
    if not (isinstance(hatch, xr.DataArray) and hatch.dtype == bool):
        raise TypeError(
            "hatch must be True, or a DataArray of booleans on the map's grid, such as "
            "result.n < 30."
        )
    return hatch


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


def _new_panels(ax: Any, counts: Sequence[int], grid: Grid, style: Style) -> Drawing:
    total, aspect, columns, kind = sum(counts), grid.aspect, style.columns, {}
    if style.projection is not None:
        if ax is not None:
            raise ValueError("projection is for a new figure. Drop it, and give it to your axes.")
        kind = {"projection": projections.projection_of(style.projection, grid)}
        across, up = np.ptp(projections.limits(kind["projection"], grid), axis=1)
        aspect = across / up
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
        size = (columns * (max(width, 3.6) + 0.7), rows * (width / aspect + 1.5))
    else:
        size = (columns * (width + 0.15) + 0.6, rows * (width / aspect + 0.35) + 1.2 * len(counts))
    return panels(ax, total, size, columns, layout="compressed", subplot_kw=kind)


def _draw_panel(
    drawing: Drawing, ax: Any, grid: Grid, data: xr.Dataset, scale: Scale, style: Style
) -> None:
    crs, values = projections.degrees_on(ax, grid), scale.finite(grid.arrange(data["value"]))
    where = {} if crs is None else {"transform": crs}
    field = grid.paint(ax, values, norm=scale.norm, cmap=scale.cmap, **where)
    drawing.add("field", field)
    if crs is None:
        _mark_axes(ax, grid)
    if isinstance(grid, Stations) and grid.named:
        _name_stations(ax, grid, data, crs)
    if style.coastlines and not grid.scales:
        west, east, *_ = grid.extent
        drawing.add("coastlines", draw_coastlines(ax, (east - west) / inches(ax)[0], crs))
    marked = {name: grid.arrange(data[name]) for name in ("significant", "hatched") if name in data}
    if style.hatch_insignificant:
        marked = {"hatched": ~marked["significant"]}
    if "significant" in marked:
        drawing.add("stipples", marks.stipple(ax, grid, field, values, marked["significant"], crs))
    if "hatched" in marked:
        drawing.add("hatching", marks.hatch(ax, grid, field, values, marked["hatched"], crs))


def _name_stations(ax: Any, grid: Stations, data: xr.Dataset, crs: Any) -> None:
    from matplotlib.patheffects import withStroke

    names = data[next(iter(grid.order))].values
    if names.dtype.kind in "OU":
        for name, *place in zip(names, grid.x, grid.y, strict=True):
            ax.annotate(
                text.literal(name), ax.projection.transform_point(*place, crs) if crs else place,
                (0, 8), textcoords="offset points", ha="center", fontsize="small",
                path_effects=[withStroke(linewidth=2.5, foreground="white")],
            )  # fmt: skip


def _mark_axes(ax: Any, grid: Grid) -> None:
    from matplotlib.ticker import MaxNLocator

    if grid.scales:
        grid.scales[0].mark(ax.xaxis)
        grid.scales[1].mark(ax.yaxis)
        ax.yaxis.set_inverted(grid.downwards)
        return
    for axis, length, sides in zip((ax.xaxis, ax.yaxis), inches(ax), ("WE", "SN"), strict=True):
        bins = int(np.clip(length * (1.4 if sides == "WE" else 2), 3, 7))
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


def _add_colorbar(drawing: Drawing, axes: Sequence[Any], scale: Scale) -> tuple[Any, int]:
    """The bar, and how many letters fit in a line above or below these axes."""
    columns = len({round(ax.get_position(original=True).x0, 3) for ax in axes})
    width = inches(axes[0])[0] * columns
    shrink = min(1.0, 4.5 / width)
    # Without a layout engine the bar's space is cut from the axes, tick labels and all.
    laid_out = axes[0].figure.figure.get_constrained_layout()
    room = {"fraction": 0.25, "pad": 0.03} if laid_out else {"fraction": 0.08, "pad": 0.1}
    bar = axes[0].figure.colorbar(
        drawing.artists["field"][-1], ax=axes, location="bottom", extend=scale.extend,
        shrink=shrink, aspect=width * shrink / 0.13, **room,
    )  # fmt: skip
    if scale.ticks:
        bar.set_ticks(list(scale.ticks), labels=list(scale.ticks.values()))
        bar.minorticks_off()
    elif bar.ax.get_xscale() == "linear":
        bar.formatter.set_powerlimits((-5, 6))
        bar.formatter.set_useOffset(False)
        bar.ax.locator_params(nbins=6)
    bar.ax.tick_params(labelsize="small")
    drawing.add("colorbar", bar)
    return bar, int(np.clip(14 * width, 40, 100))


def _key(data: xr.Dataset, grid: Grid, style: Style) -> list[str]:
    """What the dots and the hatching mean."""
    hatched, lines = "Crosses" if isinstance(grid, Stations) else "Hatching", []
    if "significant" in data:
        passed = data["significant"].values[data["value"].notnull().values]
        start = "Dots:" if passed.any() else "Nowhere"
        if style.hatch_insignificant:
            start = "Everywhere" if passed.all() else f"{hatched}: not"
        lines.append(f"{start} {data['significant'].attrs['long_name']}")
    if style.hatch_label and "hatched" in data:
        lines.append(f"{hatched}: {style.hatch_label}")
    return lines
