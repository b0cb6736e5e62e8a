"""The sums behind Newey and West's errors."""

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import kernel


@kernel
def weigh_the_past(scores: Array, steps: Array, maxlags: int, past: Array) -> None:
    """Add to each (sample, series) the earlier scores, under a triangle. `steps` are rising."""
    for later in range(len(steps)):
        for earlier in range(later - 1, -1, -1):
            weight = 1 - (steps[later] - steps[earlier]) / (maxlags + 1)
            if weight <= 0:
                break
            for series in range(scores.shape[1]):
                past[later, series] += weight * scores[earlier, series]
