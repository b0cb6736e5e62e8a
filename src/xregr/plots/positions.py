"""Places a coordinate's labels along an axis."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.plots import text
from xregr.stats.core.statistic import Array
from xregr.time import calendars


@dataclass(frozen=True)
class Positions:
    """Plain numbers for any labels. Dates on other calendars than numpy's are decimal years."""

    values: Array
    label: str
    #: Whether the values are matplotlib's date numbers.
    dates: bool = False
    #: The labels, if they are text.
    names: list[str] | None = None

    @classmethod
    def of(cls, coordinate: xr.DataArray) -> Positions:
        labels, title = coordinate.values, text.title_of(coordinate)
        if labels.dtype.kind == "M":
            from matplotlib.dates import date2num

            return cls(date2num(labels), text.caption(title), dates=True)
        if labels.dtype.kind == "m":
            return cls(labels / np.timedelta64(1, "D"), text.caption(title, "day"))
        if calendars.holds_dates(labels):
            return cls(xr.DataArray(labels).dt.decimal_year.values, "year")
        if labels.dtype.kind in "iuf":
            return cls(labels.astype(float), text.label(coordinate))
        names = [text.literal(name) for name in labels]
        return cls(np.arange(len(labels), dtype=float), text.caption(title), names=names)

    def of_years(self, years: Array) -> Array:
        """Where decimal years lie. On an axis without dates they are positions already."""
        if not (self.dates and len(years)):
            return years
        return self.of(xr.DataArray(calendars.from_decimal_years(years).values)).values

    def like(self, other: Positions) -> Positions:
        """On the scale of another record's, if one has dates and the other has years."""
        from matplotlib.dates import num2date

        if self.dates == other.dates:
            return self
        if other.dates:
            return replace(other, values=other.of_years(self.values))
        dates = np.array([date.replace(tzinfo=None) for date in num2date(self.values)], "M8[s]")
        return replace(other, values=xr.DataArray(dates).dt.decimal_year.values)

    def mark(self, axis: Any) -> None:
        """Give an axis the ticks and label that suit these positions."""
        from matplotlib import dates, ticker

        axis.set_label_text(self.label)
        if self.names is not None:
            every = len(self.names) // 25 + 1
            axis.set_ticks(self.values[::every], self.names[::every])
            if axis.axis_name == "x" and sum(map(len, self.names[::every])) > 36:
                axis.set_tick_params(labelrotation=90)
        elif self.dates:
            axis.axis_date()
            axis.set_major_locator(dates.AutoDateLocator(minticks=3, maxticks=7))
            axis.set_major_formatter(dates.ConciseDateFormatter(axis.get_major_locator()))
        else:
            whole = not (self.values % 1).any()
            axis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole))
            axis.set_major_formatter(ticker.ScalarFormatter(useOffset=False))
