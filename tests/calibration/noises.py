"""Synthetic records with nothing to find, and the false alarms that each may raise."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import scipy.signal
import scipy.stats
import xarray as xr

import xregr

VERBS = ("trend", "fit", "corr_test")


def arma(*ar, ma=0.0):
    """A maker of stationary noise of unit variance."""

    def make(rng, steps, cells):
        numerator, denominator, spin_up = [1, ma], [1, *(-a for a in ar)], 500 if ar else 0
        shocks = rng.standard_normal((cells, spin_up + steps))
        response = scipy.signal.lfilter(numerator, denominator, np.eye(1, 2000)[0])
        values = scipy.signal.lfilter(numerator, denominator, shocks)[:, spin_up:]
        return values.T / np.linalg.norm(response)

    return make


def fractional(d):
    """A maker of noise whose spectrum rises as frequency ** (-2 d)."""

    def make(rng, steps, cells):
        lags = np.arange(1, steps)
        correlations = np.cumprod([1, *(lags - 1 + d) / (lags - d)])
        root = np.linalg.cholesky(scipy.linalg.toeplitz(correlations))
        return root @ rng.standard_normal((steps, cells))

    return make


def weather(rng, steps, cells):
    return 0.85**0.5 * arma(0.7)(rng, steps, cells) + 0.15**0.5 * arma(0.99)(rng, steps, cells)


def pulse(rng, steps, cells):
    since = np.arange(steps)[:, None] - rng.integers(0, steps - 3, cells)
    return ((since >= 0) & (since < 3)).astype(float)


def lognormal(rng, steps, cells):
    return rng.lognormal(0, 1.5, (steps, cells))


def events(rng, steps, cells):
    return (rng.random((steps, cells)) < 0.03).astype(float)


WHITE, ENSO, QBO = arma(), arma(1.75, -0.78), arma(1.891, -0.941)


@dataclass(frozen=True)
class Noise:
    name: str
    steps: int
    make: Callable
    #: The most false alarms allowed to errors="auto", and the fewest, in per cent.
    most: float
    least: float = 0
    #: The maker of x, if it is not y's.
    make_x: Callable | None = None
    gaps: float = 0
    #: The steps that each cell holds, in one stretch.
    held: int | None = None
    freq: str = "YS"
    #: Members, which are pooled. They share half of their variance, or else differ in their means.
    members: int = 0
    offsets: bool = False
    #: The power of exp(x) by which y's spread grows.
    fanning: float = 0
    verbs: tuple = VERBS
    options: dict = field(default_factory=lambda: {"seasonal": False})

    def sample(self, rng, cells, make):
        time = xr.date_range("1700-01-01", periods=self.steps, freq=self.freq)
        draws = [
            xr.DataArray(make(rng, self.steps, cells), {"time": time}, ["time", "cell"])
            for _ in range(1 + self.members)
        ]
        if not self.members:
            return draws[0]
        means = xr.DataArray(rng.standard_normal((self.members, cells)), dims=["member", "cell"])
        return xr.concat(draws[1:], "member") + (means if self.offsets else draws[0])

    def pair(self, cells, seed=0):
        """Unrelated y and x. Only y has the gaps."""
        rng = np.random.default_rng(seed)
        y, x = (self.sample(rng, cells, make) for make in (self.make, self.make_x or self.make))
        if self.fanning:
            y = y * np.exp(self.fanning * x)
        if self.gaps:
            y = y.where(rng.random(y.shape) >= self.gaps)
        if self.held:
            since = np.arange(self.steps)[:, None] - rng.integers(0, self.steps - self.held, cells)
            y = y.where((since >= 0) & (since < self.held))
        return y, x

    def test(self, verb, y, x, errors="auto"):
        inputs = (y,) if verb == "trend" else (y, x)
        dim = ["time", "member"] if self.members else "time"
        return getattr(xregr, verb)(*inputs, dim, errors=errors, **self.options)


MONTHLY, DAILY, PAIRS = {"freq": "MS"}, {"freq": "D"}, {"verbs": VERBS[1:]}
SEASONAL = {"freq": "MS", "options": {"seasonal": True}}
NOISES = [
    *(Noise("white", steps, WHITE, 6, 2) for steps in (30, 100, 480)),
    Noise("AR(1) 0.6", 40, arma(0.6), 7.5, 2),
    Noise("AR(1) 0.8", 40, arma(0.8), 11, 2),
    Noise("AR(1) 0.8", 100, arma(0.8), 7.5, 2),
    Noise("AR(1) 0.6, 20% gaps", 100, arma(0.6), 7.5, 2, gaps=0.2),
    Noise("AR(1) 0.9", 480, arma(0.9), 7.5, 2, **MONTHLY),
    Noise("ARMA(1,1) 0.85, -0.45", 480, arma(0.85, ma=-0.45), 7.5, 2, **MONTHLY),
    Noise("like ENSO", 480, ENSO, 7.5, 0.5, **MONTHLY),
    Noise("daily: AR(1) 0.7, with 15% AR(1) 0.99", 10_950, weather, 7.5, 2, **DAILY),
    Noise("white", 10, WHITE, 6.5, 1),
    Noise("white", 20, WHITE, 6.5, 1),
    Noise("AR(1) 0.6", 10, arma(0.6), 11, 2),
    Noise("AR(1) 0.6", 20, arma(0.6), 11, 2),
    Noise("white, 48 months held", 480, WHITE, 6.5, 1, held=48, **MONTHLY),
    Noise("AR(1) 0.6, 48 months held", 480, arma(0.6), 11, 1, held=48, **MONTHLY),
    Noise("AR(1) 0.6, 120 months held", 480, arma(0.6), 11, 1, held=120, **MONTHLY),
    *(
        Noise(f"white, {n} months held, seasonal", 480, WHITE, 6.5, held=n, **SEASONAL)
        for n in (14, 18, 24)
    ),
    Noise("white, seasonal", 36, WHITE, 6.5, 2, **SEASONAL),
    Noise("white, seasonal", 120, WHITE, 6.5, 2, **SEASONAL),
    Noise("AR(1) 0.6, seasonal", 120, arma(0.6), 7.5, 2, **SEASONAL),
    Noise("AR(1) 0.8, seasonal", 480, arma(0.8), 7.5, 2, **SEASONAL),
    Noise("AR(1) 0.7, daily, seasonal", 1095, arma(0.7), 7.5, 2, **SEASONAL | DAILY),
    Noise("white, daily, seasonal", 731, WHITE, 6.5, 2, **SEASONAL | DAILY),
    Noise("white, 5 members pooled", 40, WHITE, 6.5, 2, members=5),
    Noise("AR(1) 0.6, 5 members pooled", 100, arma(0.6), 7.5, 2, members=5),
    Noise("white, 10 members whose means differ", 40, WHITE, 8, members=10, offsets=True),
    Noise("white, on a 3-step pulse", 600, WHITE, 7, make_x=pulse, **MONTHLY | PAIRS),
    Noise("AR(1) 0.6, on a 3-step pulse", 600, arma(0.6), 7, make_x=pulse, **MONTHLY | PAIRS),
    Noise("white, on a lognormal x", 600, WHITE, 7, make_x=lognormal, **MONTHLY | PAIRS),
    Noise("both 3% events", 1826, events, 7, **DAILY | PAIRS),
    Noise("white, with a spread of exp(x / 2)", 40, WHITE, 8, fanning=0.5, **PAIRS),
    Noise("like ENSO", 54, ENSO, 12, **MONTHLY | PAIRS),
    Noise("like the QBO", 480, QBO, 19, **MONTHLY | PAIRS),
]


def percent(hits, result):
    """Among the cells that have a test."""
    return 100 * float(hits.sum() / result.pvalue.count())


def false_alarms(noise, verb, y, x, errors="auto"):
    result = noise.test(verb, y, x, errors)
    return percent(result.pvalue < 0.05, result)


def interval_misses(noise, verb, y, x, slope=0.5):
    """How often the 95% interval misses a true slope."""
    per_year = {"YS": 1, "MS": 12, "D": 365.2425}[noise.freq]
    years = xr.DataArray(np.arange(noise.steps) / per_year, dims="time")
    result = noise.test(verb, y + slope * (years if verb == "trend" else x), x)
    return percent((result.ci_low > slope) | (result.ci_high < slope), result)


def relative_power(steps, verb, cells, errors="auto"):
    """On white noise, in per cent of the classical test's where that is about 80%."""
    noise = Noise("white", steps, WHITE, 6)
    y, x = noise.pair(cells)
    signal = xr.DataArray(np.arange(steps), dims="time") if verb == "trend" else x
    y = y + 1.45 * scipy.stats.t.ppf(0.975, steps - 2) / np.sqrt(steps) * signal / signal.std()
    return 100 * false_alarms(noise, verb, y, x, errors) / false_alarms(noise, verb, y, x, "iid")


def late_rise(size, cells):
    """The per cent of white records found to have a trend, if they rise over their last 30%."""
    y, _ = Noise("white", 140, WHITE, 6).pair(cells)
    result = (y + y.time.copy(data=size * np.clip((np.arange(140) - 98) / 42, 0, 1))).regr.trend()
    return percent(result.pvalue < 0.05, result)


def control_segments(runs, length):
    """Overlapping stretches of control runs, each less its run's drift, on (year, start, model)."""
    runs = runs.regr.detrend()
    starts = range(0, runs.sizes["year"] - length + 1, 10)
    stretches = [runs.isel(year=slice(start, start + length)).drop_vars("year") for start in starts]
    segments = xr.concat(stretches, "start").assign_coords(year=np.arange(length))
    return segments.where(segments.count("year") == length), runs
