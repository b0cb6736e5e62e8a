"""The kernels behind the errors that go by time blocks. docs/methods.md has the formulas.

Both work on the arrays of `errors.scores.Scores`, whose planes are named there.
"""

from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel, inlined
from xregr.stats.kernels.lanes import any_lane, get, put, splat, sqrt, where

#: The planes of the blocks, then the further ones of the work on them.
ROOT, ERROR, LEVERAGE, CURVES, PAST = 0, 1, 2, 3, 7
REGRESSOR, LOADING, WITHIN, SPREAD = range(4)
SAMPLES, DOF, RSS, LOST, LOST_ADJACENT = range(5)

#: Bounds on the autocorrelation between blocks. The highest is a memory of about twelve blocks.
LOWEST, HIGHEST = -0.9, 0.92
#: How many of their own standard errors the quadratic and cubic parts of a trend's errors keep.
BEND_CAP = 2.5
FEWEST_FOR_BENDS = 12
#: How far the errors' variance where a parameter leans may exceed their mean one by chance.
FANNING_BY_CHANCE = 0.2


@inlined
def _greater(a: Any, b: Any) -> Any:
    return where(a > b, a, b)


@inlined
def _clipped(value: Any, low: Any, high: Any) -> Any:
    """NaN becomes `low`."""
    return where(value > low, where(value > high, high, value), low)


@inlined
def _entry(i: int, j: int) -> int:
    return max(i, j) * (max(i, j) + 1) // 2 + min(i, j)


@bare_kernel
def project(sums: Array, weights: Array, blocks: Array, terms: Array) -> None:
    """Turn each block's sums of products into its scores.

    `weights` is (pack, row, variable, lane), on ``[1, variables]``. Its rows are the residual,
    each slope's regressor, the level's influence, and each slope's.
    """
    # A constant size unrolls the loops for the usual case, a line.
    if terms.shape[2] == 2:
        _project(2, sums, weights, blocks, terms)
    else:
        _project(terms.shape[2], sums, weights, blocks, terms)


@inlined
def _project(size: int, sums: Array, weights: Array, blocks: Array, terms: Array) -> None:
    width, length = size + 1, sums.shape[1]
    for pack in range(len(sums)):
        share = get(weights, (pack, size, 0))
        for b in range(length):
            weight, error = get(sums, (pack, b, 0)), splat(0)
            for j in range(width):
                error += get(weights, (pack, 0, j)) * get(sums, (pack, b, _entry(j, 0)))
            scale = where(weight > 0, 1 / sqrt(weight), 0)
            # Kept here until the slopes are done.
            put(terms, (pack, SPREAD, 0, b), scale)
            put(blocks, (pack, ROOT, b), weight * scale)
            put(blocks, (pack, ERROR, b), error * scale)
            put(terms, (pack, REGRESSOR, 0, b), weight * scale)
            put(terms, (pack, LOADING, 0, b), weight * scale * share)
            put(terms, (pack, WITHIN, 0, b), splat(0))
        for i in range(1, size):
            for b in range(length):
                total = own = score = square = splat(0)
                for j in range(width):
                    product = splat(0)
                    for k in range(width):
                        product += get(weights, (pack, size + i, k)) * get(
                            sums, (pack, b, _entry(j, k))
                        )
                    total = product if j == 0 else total
                    own += get(weights, (pack, i, j)) * get(sums, (pack, b, _entry(j, 0)))
                    score += product * get(weights, (pack, 0, j))
                    square += product * get(weights, (pack, size + i, j))
                scale = get(terms, (pack, SPREAD, 0, b))
                loading = total * scale
                put(terms, (pack, REGRESSOR, i, b), own * scale)
                put(terms, (pack, LOADING, i, b), loading)
                put(terms, (pack, WITHIN, i, b), score - loading * get(blocks, (pack, ERROR, b)))
                put(terms, (pack, SPREAD, i, b), _greater(square - loading * loading, 0))
        for b in range(length):
            put(terms, (pack, SPREAD, 0, b), splat(0))


@inlined
def _no_neighbours() -> tuple[Any, ...]:
    return splat(0), splat(0), splat(0), splat(np.nan)


@inlined
def _with_next(sums: tuple[Any, ...], value: Any, held: Any) -> tuple[Any, ...]:
    """Over the blocks that hold data: the sums of squares, of neighbours' products and of the
    squared steps between neighbours, and the last value."""
    squares, products, steps, last = sums
    step = where(held, value - last, np.nan)
    paired = step * step > -1
    products += where(paired, value * last, 0)
    steps += where(paired, step * step, 0)
    return squares + value * value, products, steps, where(held, value, last)


@inlined
def _neighbours(work: Array, plane: int) -> tuple[Any, ...]:
    sums = _no_neighbours()
    for b in range(work.shape[1]):
        sums = _with_next(sums, get(work, (plane, b)), get(work, (ROOT, b)) > 0)
    return sums


@inlined
def _autocorrelation(r: Any, count: Any, left: Any, used: Any, smooth: Any, adjacent: Any) -> Any:
    """Fitting biases r low, by about one part in `count` for each `smooth` regressor."""
    smooth, further = smooth * count / (count - 1) * count / left, _greater(used - 2, 0)
    spare = count - 3 - 2 * further - smooth * 2 / (2 + further)
    spare = _greater(spare, (count - further) * 0.5)
    # A few blocks often look anticorrelated by chance, which would make errors too small.
    lowest = _clipped((count - 10) / 30, 0, 1) * LOWEST
    return _clipped(
        (r * (count - further) + smooth + adjacent * count / left) / spare, lowest, HIGHEST
    )


@inlined
def _error_variance(squares: Any, steps: Any, count: Any, spare: Any) -> Any:
    """A smooth curve about the fit has large errors, but not the steps of noise that large."""
    ceiling = steps / ((count - 1) * (2 - 2 * HIGHEST))
    return where(spare * ceiling > squares, squares / spare, ceiling)


@inlined
def _allowing_for_noise(q: Any, left: Any) -> Any:
    return 1 + 8 * _greater(q, 0) / left


@inlined
def _straightness(terms: Array, pack: int, work: Array, places: Array) -> Any:
    """The largest share of a regressor that a line in time explains."""
    weight = moment = most = splat(0)
    for b in range(len(places)):
        own = get(work, (ROOT, b)) * get(work, (ROOT, b))
        weight, moment = weight + own, moment + own * places[b]
    middle = moment / weight
    for i in range(1, terms.shape[2]):
        along = size = length = splat(0)
        for b in range(len(places)):
            x, line = (
                get(terms, (pack, REGRESSOR, i, b)),
                get(work, (ROOT, b)) * (places[b] - middle),
            )
            along, size, length = along + x * line, size + x * x, length + line * line
        most = _greater(along * along / (size * length), most)
    return most


@inlined
def _cap_bends(work: Array, places: Array, count: Any, left: Any, in_trend: Any) -> None:
    """Shrink the errors' quadratic and cubic parts to what the rest of them could explain."""
    norm = moment = quadratic = cubic = on_quadratic = on_cubic = splat(0)
    for b in range(len(places)):
        root = get(work, (ROOT, b))
        put(work, (CURVES, b), root)
        norm, moment = norm + root * root, moment + root * root * places[b]
    # Orthogonal polynomials, by their recurrence.
    step = splat(0)
    for k in range(CURVES, CURVES + 3):
        middle, earlier = moment / norm, norm
        norm = moment = along = splat(0)
        for b in range(len(places)):
            value = (places[b] - middle) * get(work, (k, b)) - step * get(
                work, (max(k - 1, CURVES), b)
            )
            put(work, (k + 1, b), value)
            norm, moment = norm + value * value, moment + value * value * places[b]
            along += value * get(work, (ERROR, b))
        step = norm / earlier
        quadratic, cubic, on_quadratic, on_cubic = cubic, norm, on_cubic, along / norm
    rest = _no_neighbours()
    for b in range(len(places)):
        bend = on_quadratic * get(work, (CURVES + 2, b)) + on_cubic * get(work, (CURVES + 3, b))
        rest = _with_next(rest, get(work, (ERROR, b)) - bend, get(work, (ROOT, b)) > 0)

    p = _autocorrelation(rest[1] / rest[0], count, left, splat(2), 2 - 7 / count, splat(0))
    # Neighbours in a polynomial of degree k correlate by about 1 - (2 k + 1) / count.
    level = p * (1 - 1 / count)
    for k in range(2, 4):
        size, norm = (on_quadratic, quadratic) if k == 2 else (on_cubic, cubic)
        q = p * (1 - (2 * k + 1) / count)
        gain = (1 + q) / (1 - q)
        spare = left * (1 - (gain + (1 + level) / (1 - level)) / count)
        variance = _error_variance(rest[0], rest[2], count, spare) * _allowing_for_noise(q, left)
        limit = BEND_CAP * sqrt(variance * gain / norm)
        excess = where(count > FEWEST_FOR_BENDS - 1, size - _clipped(size, 0 - limit, limit), 0)
        excess = where(in_trend, excess, 0)
        for b in range(len(places) if any_lane(excess * excess > 0) else 0):
            put(work, (ERROR, b), get(work, (ERROR, b)) - excess * get(work, (CURVES + k, b)))


@inlined
def _lost_to_cycle(fit: Array, pack: int, count: Any, size: int) -> tuple[Any, Any]:
    """What it takes from independent block errors' squares, and from their neighbours' products."""
    # Its levels take from the blocks what they take from the samples, but for one mean.
    samples, by_waves = get(fit, (pack, SAMPLES)), get(fit, (pack, LOST))
    levels = _greater(samples - get(fit, (pack, DOF)) - size, 0) + 1
    lost = _greater(count * levels / samples - 1, 0)
    adjacent = where(
        by_waves > lost * 0.5, get(fit, (pack, LOST_ADJACENT)), 0 - _clipped(lost, 0, 1)
    )
    return _greater(lost, by_waves), adjacent


@inlined
def _smoothness(terms: Array, pack: int, work: Array) -> tuple[Any, Any]:
    """The traces of the blocks' hat matrix, on its diagonal and next to it. Keeps that diagonal."""
    used = smooth = splat(0)
    for i in range(terms.shape[2]):
        last = splat(0)
        for b in range(terms.shape[3]):
            x, loading = get(terms, (pack, REGRESSOR, i, b)), get(terms, (pack, LOADING, i, b))
            used, smooth = used + x * loading, smooth + x * last
            last = where(get(work, (ROOT, b)) > 0, loading, last)
            put(work, (LEVERAGE, b), x * loading + (get(work, (LEVERAGE, b)) if i else splat(0)))
    return used, smooth


@inlined
def _look_back(terms: Array, pack: int, work: Array, p: Any) -> Any:
    """Keep for each block the decaying sum of earlier loadings. Gives the trace that they add."""
    trace = splat(0)
    for i in range(terms.shape[2]):
        past = splat(0)
        for b in range(terms.shape[3]):
            put(work, (PAST + i, b), past)
            trace += get(terms, (pack, REGRESSOR, i, b)) * past
            later = p * get(terms, (pack, LOADING, i, b)) + p * past
            past = where(get(work, (ROOT, b)) > 0, later, past)
    return 2 * trace


@inlined
def _long_run(
    terms: Array, pack: int, i: int, work: Array, unit: Any, share: Any, lost: Any, to_others: Any
) -> tuple[Any, Any]:
    """The variance of the sum of the blocks' scores as an AR(1), and how many blocks share it.

    `share` is the part of the parameter's leverage that lies between the blocks.
    """
    scores, lumped, per_unit = _no_neighbours(), splat(0), 1 / unit
    for b in range(terms.shape[3]):
        loading, spread = get(terms, (pack, LOADING, i, b)), get(terms, (pack, SPREAD, i, b))
        lumped += (loading * loading + spread) * (loading * loading + spread)
        leverage = ((1 - share) * loading * loading + spread) * per_unit
        leverage = _greater(leverage, (1 - share) * to_others)
        leverage += share * (get(work, (LEVERAGE, b)) + lost)
        score = get(terms, (pack, WITHIN, i, b)) + loading * get(work, (ERROR, b))
        score = score / sqrt(_greater(1 - leverage, 0.1))
        scores = _with_next(scores, score, get(work, (ROOT, b)) > 0)
    r = _clipped(scores[1] / scores[0], 0, 0.9)
    return scores[0] * (1 + r) / (1 - r), unit * unit / lumped


@inlined
def _persistence(steps: Any, count: Any, scatter: Any) -> Any:
    """Of single samples, from the steps between blocks over the scatter within them."""
    return _clipped(1 - 2 / (steps / (2 * (count - 1) * scatter) + 1), 0, 1)


@bare_kernel
def variances(
    blocks: Array,
    terms: Array,
    fit: Array,
    places: Array,
    straight: float,
    work: Array,
    parts: Array,
    joint: Array,
) -> None:
    """Fill in the planes of `errors.time_blocks.Variances`, for blocks at these `places`.

    Bends are capped where a line in time explains more than the share `straight` of a regressor.
    Unless it is empty, `joint` gets a matrix whose correlations are the parameters'.
    """
    size, length = terms.shape[2], terms.shape[3]
    for pack in range(len(blocks)):
        samples, dof, count = get(fit, (pack, SAMPLES)), get(fit, (pack, DOF)), splat(0)
        for b in range(length):
            count += where(get(blocks, (pack, ROOT, b)) > 0, 1, 0)
            put(work, (ROOT, b), get(blocks, (pack, ROOT, b)))
            put(work, (ERROR, b), get(blocks, (pack, ERROR, b)))
        lost, adjacent = _lost_to_cycle(fit, pack, count, size)
        left = _greater(count - lost, count * 0.25)
        errors = raw = _neighbours(work, ERROR)
        in_trend = (_straightness(terms, pack, work, places) if straight else splat(1)) > straight
        if any_lane(in_trend):
            _cap_bends(work, places, count, left, in_trend)
            errors = _neighbours(work, ERROR)

        # Between the blocks, errors are AR(1).
        used, smooth = _smoothness(terms, pack, work)
        p = _autocorrelation(errors[1] / errors[0], count, left, used, smooth, adjacent)
        spare, if_red = left * (1 - used / count), used + _look_back(terms, pack, work, p)
        variance = _error_variance(errors[0], errors[2], count, left * (1 - if_red / count))
        variance = where(spare > 1e-6, variance, 0)

        # Within them, the scatter tells what a block's own leverage hides of its score.
        scatter = _greater(get(fit, (pack, RSS)) - raw[0], 0) / (dof - spare)
        scatter = where(dof - spare > 0.5, scatter, 0)
        to_others = _greater(1 - (dof + 2) / samples, 0)

        for i in range(size):
            loadings = _no_neighbours()
            seen = spread = uneven = fanning = lagged = splat(0)
            for b in range(length):
                loading, part = get(terms, (pack, LOADING, i, b)), get(terms, (pack, SPREAD, i, b))
                within, leaning = get(terms, (pack, WITHIN, i, b)), loading * get(work, (ERROR, b))
                loadings = _with_next(loadings, loading, get(work, (ROOT, b)) > 0)
                seen, fanning = seen + within * within, fanning + leaning * leaning
                spread, uneven = spread + part, uneven + part * part
                lagged += loading * get(work, (PAST + i, b))
            alone, unit = loadings[0], loadings[0] + spread
            smoothness = where(alone > 0, loadings[1] / alone, 0)
            q, between = p * smoothness, variance * (alone + 2 * lagged)
            from_p = (
                1.6 * smoothness * smoothness * (1 - p * p) / ((1 - q * q) * (1 - q * q) * left)
            )
            # Errors may be larger just where they count most. In a trend that is only its bend.
            fanning = _greater(fanning * count / (alone * errors[0]) - FANNING_BY_CHANCE, 1)
            fanning = where(in_trend, 1, fanning)

            memory = _persistence(loadings[2], count, spread / (samples - count))
            memory = _clipped(memory * _persistence(raw[2], count, scatter), 0, 0.999)
            hidden = scatter * _greater(uneven / unit, spread * to_others)
            hidden *= _clipped((1 + memory) / (1 - memory), 1, samples / count)
            noise = (
                seen * seen / _greater(spread * spread / uneven - 1, 1) + hidden * hidden / count
            )
            within = seen + hidden
            long_run, effective = _long_run(
                terms, pack, i, work, unit, alone / unit, lost / count, to_others
            )

            for plane, value in enumerate((
                unit,
                between * fanning * _allowing_for_noise(q, left),
                (1 / _greater(spare, 1e-6) + from_p) * fanning * fanning,
                within,
                where(noise > 0, noise / (within * within), 0),
                long_run,
                count,
                spare,
                effective,
            )):  # fmt: skip
                put(parts, (pack, plane, i), value)
            if joint.shape[1]:
                put(joint, (pack, i, i), between + seen)
                for j in range(i):
                    value = _covariance(terms, pack, i, j, work, variance)
                    put(joint, (pack, i, j), value)
                    put(joint, (pack, j, i), value)


@inlined
def _covariance(terms: Array, pack: int, i: int, j: int, work: Array, variance: Any) -> Any:
    between = within = splat(0)
    for b in range(terms.shape[3]):
        first, second = get(terms, (pack, LOADING, i, b)), get(terms, (pack, LOADING, j, b))
        between += first * (second + get(work, (PAST + j, b))) + second * get(work, (PAST + i, b))
        within += get(terms, (pack, WITHIN, i, b)) * get(terms, (pack, WITHIN, j, b))
    return variance * between + within
