import numpy as np
import pytest
import xarray as xr

from xregr.time.axis import time_axis

IRREGULAR_SECONDS = np.cumsum(np.random.default_rng(0).integers(700, 1500, 200))


def axis_of(labels, **attrs):
    return time_axis(xr.DataArray(np.zeros(len(labels)), {"time": ("time", labels, attrs)}), "time")


@pytest.mark.parametrize(
    "labels",
    [
        *(xr.date_range("1990-01-01", periods=200, freq=f) for f in ("YS", "QS-DEC", "MS", "6h")),
        xr.date_range("0001-01-01", periods=200, calendar="360_day", use_cftime=True),
        np.arange(200) * 0.1 + 0.05,
        np.datetime64("2000-01-01", "s") + IRREGULAR_SECONDS,
    ],
)
def test_calendar_steps_do_not_depend_on_the_other_rows(labels):
    whole, part = axis_of(labels), axis_of(labels[37:150])
    assert whole.calendar_steps.dtype == np.int64
    np.testing.assert_array_equal(whole.calendar_steps[37:150], part.calendar_steps)
    assert (np.diff(whole.calendar_steps) >= 0).all()
    if whole.regular:
        assert (np.diff(whole.calendar_steps) == 1).all()
        np.testing.assert_array_equal(whole.evenly(200).calendar_steps, whole.calendar_steps)
