"""The annual harmonics, several times quicker than numpy's sine and cosine."""

import math

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import kernel

#: The series of sin(x) / x in x squared, the highest power first. Good to 1e-17 up to pi / 8.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(6, -1, -1))


@kernel
def fill_waves(years: Array, waves: Array) -> None:
    """Rows of the cosine and the sine of each harmonic in turn."""
    cosines, sines = waves[0], waves[1]
    for i in range(len(years)):
        eighth, sine = (years[i] - math.floor(years[i] + 0.5)) * (math.pi / 4), 0.0
        for k in range(len(_SINE)):
            sine = sine * eighth * eighth + _SINE[k]
        sine *= eighth
        cosine = math.sqrt(1 - sine * sine)
        for _ in range(3):
            cosine, sine = 1 - 2 * sine * sine, 2 * sine * cosine
        cosines[i], sines[i] = cosine, sine
    for k in range(2, len(waves), 2):
        for i in range(len(years)):
            waves[k, i] = waves[k - 2, i] * cosines[i] - waves[k - 1, i] * sines[i]
            waves[k + 1, i] = waves[k - 2, i] * sines[i] + waves[k - 1, i] * cosines[i]
