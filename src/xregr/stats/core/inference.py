"""P-values and intervals from Student's t."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from xregr.stats.core.lane_layout import LANES, packs, to_lanes
from xregr.stats.core.statistic import Array


@dataclass(frozen=True)
class Test:
    """The alternative hypothesis and confidence level. Intervals are one-sided if the test is."""

    __test__ = False

    alternative: str = "two-sided"
    level: float = 0.95

    def pvalue(self, statistic: Array, dof: Array) -> Array:
        tails = both_tails(statistic, dof)
        if self.alternative == "two-sided":
            return tails
        return np.where((statistic < 0) == (self.alternative == "less"), tails / 2, 1 - tails / 2)

    @property
    def probability(self) -> float:
        """The quantile that bounds an interval."""
        return (1 + self.level) / 2 if self.alternative == "two-sided" else self.level

    def critical(self, dof: Array) -> Array:
        """The value of t at which the p-value is 1 - level."""
        from xregr.stats.kernels.student import chebyshev

        dof = np.asarray(dof, np.float64)
        tabled = dof >= _TABLED_DOF
        lanes = to_lanes(np.where(tabled, 2 * _TABLED_DOF / dof - 1, np.nan).ravel())
        chebyshev(_quantile_curve(self.probability).coef, lanes)
        critical = lanes.ravel()[: dof.size].reshape(dof.shape)
        rest = ~tabled & (dof > 0)
        critical[rest] = special.stdtrit(dof[rest], self.probability)
        return critical

    def interval(self, value: Array, reach: Array) -> tuple[Array, Array]:
        """`value` less and plus `reach`, or without bound on a one-sided test's open side."""
        unbounded = np.where(np.isnan(value + reach), np.nan, np.inf)
        return (
            -unbounded if self.alternative == "less" else value - reach,
            unbounded if self.alternative == "greater" else value + reach,
        )

    def columns(self, value: Array, stderr: Array, dof: Array, null: float = 0) -> dict[str, Array]:
        """The test of an estimate against `null`, and its interval."""
        statistic = (value - null) / stderr
        low, high = self.interval(value, self.critical(dof) * stderr)
        pvalue = self.pvalue(statistic, dof)
        return {"statistic": statistic, "pvalue": pvalue, "ci_low": low, "ci_high": high}


def both_tails(statistic: Array, dof: Array) -> Array:
    """As scipy's, to 1e-10 of itself, and many times quicker."""
    from xregr.stats.kernels import student

    shape = np.broadcast_shapes(np.shape(statistic), np.shape(dof))
    size = math.prod(shape)
    lanes = np.ones((4, packs(size), LANES))
    t, freedom, power, tails = (plane.ravel()[:size].reshape(shape) for plane in lanes)
    with np.errstate(all="ignore"):
        t[...], freedom[...] = np.square(statistic), np.where(dof > 0, dof, np.nan)
        # Towards the normal distribution, the kernel's fraction loses digits.
        beyond = (freedom > 1e5) | (t > 1e300)
        exact = 2 * special.stdtr(freedom[beyond], -np.sqrt(t[beyond]))
        t[beyond] = np.nan
        # numpy's logarithm is slow at NaN.
        power[...] = np.exp(np.log1p(np.fmax(t / freedom, 0)) * freedom * -0.5)
    student.both_tails(*lanes)
    tails[beyond] = exact
    return tails


_TABLED_DOF = 2.5


@cache
def _quantile_curve(probability: float) -> Chebyshev:
    """t's quantile against 1 / dof, to rounding error and many times quicker than scipy's."""
    curve = Chebyshev.interpolate(
        lambda inverse: special.stdtrit(1 / inverse, probability), 24, domain=[0, 1 / _TABLED_DOF]
    )
    return curve.trim(1e-14)
