"""Small inputs that other tools get wrong, through every verb, eager and chunked."""

import netCDF4
import numpy as np
import pytest
import xarray as xr

import xregr
from tests.core_verbs import ON_TWO, VERBS, each_verb, eager_and_chunked, variables
from tests.support import assert_same, dates, field, no_computing, series

pytestmark = [pytest.mark.usefixtures("unjoined"), pytest.mark.filterwarnings("error")]
nan = np.nan
CALENDARS = ["standard", "noleap", "360_day", "all_leap", "julian", "proleptic_gregorian"]


def yearly(values):
    return series(values, dates(len(values), "YS"))


def both(verb, *records, **options):
    """The eager result, once the chunked one is known to equal it."""
    eager, chunked = (verb(*r, **options) for r in eager_and_chunked(*records))
    assert_same(chunked, eager)
    return eager


def about(value, **tolerance):
    return pytest.approx(value, **tolerance or {"abs": 1e-12})


@pytest.mark.parametrize(
    "time",
    [
        *(xr.date_range("1495", periods=301, freq="YS", calendar=c) for c in CALENDARS),
        *(np.arange("2000", "2301", dtype="M8[Y]").astype(f"M8[{u}]") for u in ("s", "ms", "us")),
        np.arange("1700", "2001", dtype="M8[Y]").astype("M8[ns]"),
        np.arange(1700, 2001),
    ],
)
def test_one_a_year_is_exactly_one(time):
    y = series(np.arange(301), time, units="K")
    result = both(xregr.trend, y)
    assert (result.slope, result.stderr, result.span) == (about(1), 0, 300)
    assert result.slope.units == "K year-1"
    assert xregr.trend(y, per="century").slope == about(100)
    np.testing.assert_allclose(both(xregr.detrend, y), 0, atol=1e-11)


@pytest.mark.parametrize("calendar", CALENDARS)
def test_months_and_days_are_in_the_calendars_own_years(calendar):
    ramp = np.arange(800.0)
    assert xregr.trend(series(ramp, dates(800, calendar=calendar))).slope == about(12)
    for freq, per_day in (("D", 1), ("6h", 4)):
        y = series(ramp, dates(800, freq, calendar=calendar))
        assert xregr.trend(y, per="day").slope == about(per_day)


def test_origin_moves_the_intercept_and_plain_numbers_give_a_slope_per_unit():
    for origin in ("2005", 2005, np.datetime64("2005-01-01")):
        assert xregr.trend(yearly(np.arange(10)), origin=origin).intercept == about(5)
    profile = xr.DataArray([1, 2, 4], {"depth": ("depth", [10, 20, 40], {"units": "m"})})
    slope = xregr.trend(profile).slope
    assert (slope, slope.units) == (about(0.1), "m-1")


@pytest.mark.parametrize("dtype", [float, int])
def test_a_sample_missing_in_y_leaves_x_too(dtype):
    y, x = yearly([2, 4, 6, 8, 10, nan]), yearly(np.array([1, 2, 3, 4, 5, 100], dtype))
    for verb in (xregr.fit, xregr.linregress):
        result = both(verb, y, x)
        assert (result.slope, result.n, result.stderr) == (about(2), 5, 0)
    assert both(xregr.cov, y, x) == about(5)


def test_errors_count_only_valid_samples():
    y = series([0, 1.2, 1.9, 3.3, 3.8, *[nan] * 5], np.arange(10))
    assert both(xregr.trend, y, errors="iid").stderr == about(0.0737, abs=5e-5)
    assert both(xregr.linregress, y, x="time").stderr == about(0.0737, abs=5e-5)


@each_verb
@pytest.mark.parametrize(
    "values", [[nan] * 6, [nan, 3, *[nan] * 4], [1, 2, np.inf, 4, 6, 5], [-np.inf, *[np.inf] * 5]]
)
def test_a_hopeless_cell_is_nan(verb, values):
    for output in variables(both(verb, yearly(values), yearly([1, 3, 2, 6, 4, 5]))):
        assert (
            output == (~np.isnan(values)).sum() if output.name == "n" else output.isnull()
        ).all()


@each_verb
def test_one_step_is_nan_and_none_is_refused(verb):
    for output in variables(both(verb, field(1), field(1, seed=1))):
        assert (output == 1 if output.name == "n" else output.isnull()).all()
    with pytest.raises(ValueError, match="empty"):
        verb(field()[:0], field()[:0])
    assert all(output.size == 0 for output in variables(both(verb, field()[:, :0], field()[:, :0])))


def test_trends_are_fitted_on_the_shared_samples():
    a, b = yearly([1, -1, -1, 1, 10, 20, 30, 40]), yearly([1, -1, -1, 1, *[nan] * 4])
    assert both(xregr.corr_detrended, a, b) == about(1)
    assert both(xregr.corr_test, b, a, detrend=1).rvalue == about(1)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_rounding_error_has_no_correlation(dtype):
    steps, noise = np.arange(50), yearly(np.random.default_rng(0).random(50))
    a, b, flat = (yearly(v.astype(dtype)) for v in (0.1 * steps, 3 - 0.7 * steps, steps * 0 + 0.1))
    for pair in ((a, b), (a, noise), (noise, a)):
        assert both(xregr.corr_detrended, *pair).isnull()
    for pair in ((flat, noise), (noise, flat)):
        assert both(xregr.corr, *pair).isnull()
        assert both(xregr.corr_test, *pair).pvalue.isnull()
    assert both(xregr.fit, noise, flat).slope.isnull()
    assert both(xregr.trend, flat).slope == 0


@each_verb
def test_a_repeated_time_is_refused(verb):
    for y, x in eager_and_chunked(*[series([1, 2, 3, 5], [0, 1, 1, 2])] * 2):
        with pytest.raises(ValueError, match="repeats the label 1"):
            verb(y, x)


def test_swapped_halves():
    assert both(xregr.trend, yearly(np.arange(12)).roll(time=6, roll_coords=True)).slope == about(1)


def test_weights_are_precisions():
    y, x = yearly([0, 1, 1, 5]), yearly([0, 1, 2, 3])
    assert both(xregr.fit, y, x, weights=yearly([1, 1, 1, 4])).slope == about(1.790, abs=5e-4)
    dropping = yearly([1, 1, 1, 0])
    assert both(xregr.cov, y, x, weights=dropping) == about(0.5)
    assert both(xregr.linregress, y, x, weights=dropping).pvalue == about(1 / 3)


@each_verb
@pytest.mark.parametrize("bad", [-1, np.inf])
def test_bad_weights_raise(verb, bad):
    y, weights = yearly([0, 1, 1, 5]), yearly([1, 1, bad, 1])
    with pytest.raises(ValueError, match="weights must be finite"):
        verb(y, y, weights=weights)
    with no_computing():
        lazy = verb(y, y, weights=weights.chunk())
    with pytest.raises(ValueError, match="weights must be finite"):
        lazy.compute()


@each_verb
def test_float32_far_from_zero_is_summed_in_float64(verb):
    common, own = np.random.default_rng(0).standard_normal((2, 20_000))
    y, x = (
        series(values.astype("f4"), dates(20_000, "D"))
        for values in (101325 + common, 288 + 0.01 * (common + own))
    )
    expected = verb(y.astype("f8"), x.astype("f8"))
    for records in eager_and_chunked(y, x):
        assert_same(verb(*records), expected, rtol=1e-6)
    assert xregr.corr(y, x) == about(0.71, abs=0.01)


@pytest.mark.parametrize(
    ("dtype", "fill", "attrs"),
    [
        ("f4", None, {}),
        ("f8", None, {}),
        ("i2", None, {}),
        ("i2", None, {"scale_factor": 0.5, "add_offset": 1.0}),
        ("i2", -99, {"scale_factor": 0.5}),
        ("f4", 1e20, {}),
        ("f4", None, {"missing_value": np.float32(-999.9)}),
    ],
)
@pytest.mark.parametrize("decoding", [True, False])
def test_a_step_never_written_is_missing(tmp_path, dtype, fill, attrs, decoding):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("time", 5)
        file.createVariable("time", "i4", "time")[:] = np.arange(2000, 2005)
        variable = file.createVariable("v", dtype, "time", fill_value=fill)
        variable.setncatts(attrs)
        variable[:4] = [1, 2, 3, 4]
    read = xr.load_dataset(tmp_path / "a.nc", mask_and_scale=decoding).v
    clean, other = (series(v, read.time, "v") for v in ([1, 2, 3, 4, nan], [1, 3, 2, 7, 5]))
    assert both(xregr.trend, read).slope == about(1)
    assert both(xregr.fit, other, other, weights=read).n == 4
    assert xregr.align(read, other)[1].size == 4
    for verb in VERBS.values():
        assert_same(verb(read.chunk(time=2), other), verb(clean, other), atol=1e-6)
        assert_same(verb(other, read), verb(other, clean))


@pytest.mark.parametrize(("freq", "per_year"), [("MS", 12), ("D", 365), ("5D", 73)])
def test_a_pure_cycle_has_no_trend(freq, per_year):
    steps = np.arange(10 * per_year)
    y = series(
        10 * np.sin(2 * np.pi * steps / per_year), dates(len(steps), freq, calendar="noleap")
    )
    assert both(xregr.trend, y, per="decade").slope == about(0)
    assert xregr.trend(y, per="decade", seasonal=False).slope == about(-1.9, abs=0.06)
    assert_same(both(xregr.detrend, y), y)
    np.testing.assert_allclose(both(xregr.anomalies, y), 0, atol=1e-11)


def test_under_two_years_the_trend_is_a_plain_line():
    assert_same(xregr.trend(field(23)), xregr.trend(field(23), seasonal=False))
    assert_same(xregr.trend(field(24)), xregr.trend(field(24), seasonal=True))


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


STORAGE = {
    **{dtype: lambda v, dtype=dtype: v.astype(dtype) for dtype in (">f4", ">f8", ">i2", "f2")},
    **{dtype: lambda v, dtype=dtype: v.astype(dtype) for dtype in ("i1", "u2", "i8", "g")},
    "bool": lambda v: v > 20,
    "read-only": read_only,
    "strided": lambda v: np.repeat(v, 2, axis=-1)[..., ::2],
    "reversed": lambda v: v[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
}


@pytest.mark.parametrize("store", STORAGE.values(), ids=STORAGE)
def test_storage_changes_nothing_and_is_not_changed(store):
    y, x = (np.rint(abs(field(30, gaps=0, seed=seed)) * 30) for seed in (0, 1))
    stored = [r.copy(data=store(r.values)) for r in (y, x[:, 0, 0].drop_vars(["lat", "lon"]))]
    before = [r.copy(deep=True) for r in stored]
    for verb in [*VERBS.values(), lambda y, x: xregr.align(y, x)[0]]:
        expected = verb(*(r.astype("f8") for r in stored))
        assert_same(verb(*stored), expected, rtol=1e-6)
        assert_same(verb(stored[0].chunk(time=15), stored[1]), expected, rtol=1e-6)
    for now, then in zip(stored, before, strict=True):
        xr.testing.assert_identical(now, then)


@each_verb
@pytest.mark.parametrize("dtype", [complex, str, object, "M8[s]"])
def test_what_is_not_real_is_refused(verb, dtype):
    y = yearly(np.arange(5))
    with pytest.raises(TypeError, match="must hold real numbers"):
        verb(y.astype(dtype), y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": "depth"}, r"choose from \['time', 'lat', 'lon'\]"),
        ({"min_count": -1}, "min_count must"),
        ({"min_count": 2.5}, "min_count must"),
        ({"match": "nearest"}, "match must be one of"),
        ({"weights": "mass"}, "not a variable or coordinate"),
        ({"weights": np.ones(60)}, "must be a DataArray"),
    ],
)
def test_bad_options_are_named_at_the_call(options, message):
    for verb in VERBS.values():
        with no_computing(), pytest.raises((TypeError, ValueError), match=message):
            verb(field().chunk(), field(), **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: y.regr.trend(per="week"), "per must be one of"),
        (lambda y: y.regr.trend(errors="white"), "errors must be one of"),
        (lambda y: y.regr.trend(level=95), "level must lie"),
        (lambda y: y.regr.trend(alternative="both"), "alternative must be one of"),
        (lambda y: y.regr.trend("lat", per="decade"), "needs dates or years"),
        (lambda y: y.regr.anomalies("lat"), "needs a time dimension"),
        (lambda y: y.regr.anomalies(reference=("1961", "1990")), "has no sample"),
        (lambda y: y.regr.anomalies(reference="2001"), "must be a slice"),
        (lambda y: y.regr.anomalies(reference=("2001-13", None)), "not a date"),
        (lambda y: y[0].regr.corr(y[1]), "choose dim="),
        (lambda y: y.to_dataset().regr.corr(y[0], "time"), "Variable 'tas'"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(field())


@pytest.mark.parametrize("verb", ON_TWO.values(), ids=ON_TWO)
def test_a_bare_array_is_refused(verb):
    with pytest.raises(TypeError, match="Label it"):
        verb(field(), np.arange(60))
