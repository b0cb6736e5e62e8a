"""When a signal leaves the noise for good."""

import numpy as np

from xregr.stats.core.statistic import Array


@np.errstate(invalid="ignore")
def first_lasting(times: Array, inside: Array, line: Array, limit: Array) -> Array:
    """The first of the rising `times` from which the line stays past the limit, on one side of
    its mean over the steps `inside` the reference. Time is the last axis, and gaps are skipped."""
    known = ~np.isnan(line)
    base = np.nansum(line[..., inside], axis=-1) / known[..., inside].sum(axis=-1)
    away = line - base[..., None]
    side = np.sign(np.take_along_axis(away, _last(known)[..., None], axis=-1))
    past = away * side > limit[..., None]
    quiet = known & ~past
    after = np.where(quiet.any(axis=-1), _last(quiet), -1)
    lasting = past & (np.arange(len(times)) > after[..., None])
    return np.where(lasting.any(axis=-1), times[lasting.argmax(axis=-1)], np.nan)


def _last(flags: Array) -> Array:
    return np.asarray(flags.shape[-1] - 1 - flags[..., ::-1].argmax(axis=-1))
