"""Series with their trends, alone or several on one axes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from xregr.inputs.checks import require_choice
from xregr.inputs.dims import Dims
from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.drawing import PALETTE, Drawing, label_axes, legend, panels, set_title
from xregr.plots.line import Line
from xregr.plots.overlay import WITHOUT_CYCLE, Interval, Overlay, ends_of
from xregr.plots.points import CROWDED, draw_points, draw_series
from xregr.plots.positions import Positions
from xregr.plots.samples import Samples, check_options, samples_of
from xregr.plots.summaries import fit_title, line_names
from xregr.time.dims import Labelled
from xregr.verbs.table import VERBS


@dataclass(frozen=True)
class _Record:
    """What later calls on the same axes need to know. Its lines carry it."""

    order: Positions
    title: str
    units: str
    #: Each line, and its legend once the title can no longer speak for it.
    names: dict[Any, str]


def trend(
    y: Labelled,
    dim: Dims = None,
    *,
    variable: Hashable = None,
    interval: Interval = "confidence",
    extend: float | tuple[float, float] | None = None,
    n_resamples: int = 0,
    seed: int | None = None,
    color: Any = None,
    label: str | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """A series with the line that `trend` finds, and its band.

    The series is shown without a fitted seasonal cycle, and without the part of what is `given`.
    The title tests the slope, a polynomial's highest term, or the change at each break.

    Parameters
    ----------
    dim, variable, interval, n_resamples, seed
        As in `scatter`.
    extend : number or (first, last), optional
        Continue the line, dashed, to these years, or values of a numeric axis.
    color : optional
        Of the series and its line. By default each call on the same axes takes another.
    label : str, optional
        Its name in the legend.
    ax : Axes, optional
        If they hold a trend already, the numbers move from the title to the legend.
    **options
        Any of `trend`'s but ``by`` and ``window``, such as ``per given breaks degree method q``.

    Returns
    -------
    Drawing
        With the artists ``series line band extension replicates``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> tas.regr.plot.trend(per="decade", degree=2)
    <Drawing of series, line, band on 1 axes>
    """
    allowed = [name for name in VERBS["trend"].defaults if name not in ("y", "dim", "by", "window")]
    check_options("trend", options, allowed)
    require_choice("interval", interval, ("confidence", "prediction", None))
    line = Line(samples_of(y, None, dim, variable, options), "trend", options)
    samples, reach = line.samples, ends_of(extend)
    replicates = line.replicates(n_resamples, seed)

    drawing = panels(ax, 1, (7.2, 4.2))
    (main,) = drawing.axes
    earlier = [each.xregr_record for each in main.lines if hasattr(each, "xregr_record")]
    order = samples.order.like(earlier[0].order) if earlier else samples.order
    colour = PALETTE[len(earlier) % len(PALETTE)] if color is None else color
    valid = ~np.isnan(line.x)
    to_axis = np.polynomial.Polynomial.fit(line.x[valid], order.values[valid], 1)
    reach = np.array([(to_axis - end).roots()[0] for end in order.of_years(reach)])
    if valid.sum() > CROWDED or len(np.unique(order.values)) < len(valid):
        draw_points(drawing, main, order.values, line.adjusted, "series", colour, strength=0.55)
    else:
        drawing.add("series", draw_series(main, order.values, line.adjusted, colour, alpha=0.55))
    overlay = Overlay(line.x, reach, interval, to_axis)
    overlay.draw(drawing, main, line, colour, line_names(line, label), replicates)

    names = line_names(line, label or text.title_of(samples.y), numbers=True)
    lines = dict(zip(drawing.artists["line"][::-1], names, strict=True))
    record = _Record(order, _shown(samples), units_of(samples.y.attrs), lines)
    drawing.artists["line"][0].xregr_record = record
    _label(main, [*earlier, record])
    set_title(main, "" if earlier else fit_title(line))
    return drawing


def _shown(samples: Samples) -> str:
    title = text.title_of(samples.y) + WITHOUT_CYCLE * samples.seasonal
    given = " and ".join(text.title_of(values) for values in samples.given.values())
    return text.uncapitalised(f"{title}, with {given} held fixed") if given else title


def _label(ax: Any, records: list[_Record]) -> None:
    """With what the records share."""
    titles = {record.title for record in records}
    units = "; ".join(dict.fromkeys(record.units for record in records if record.units != "1"))
    if len(titles) == 1:
        label_axes(ax, "", text.caption(titles.pop(), units, 38))
    else:
        label_axes(ax, "", text.units_alone(units))
    records[0].order.mark(ax.xaxis)
    ax.margins(x=0.01)
    for record in records if len(records) > 1 else []:
        for line, name in record.names.items():
            line.set_label(name)
    legend(ax)
