"""The kernel behind the errors that go by time blocks. docs/methods.md has the formulas.

It works on the arrays of `errors.scores.Scores`. What does not depend on the errors is worked out
first, and only once if the cells share it.
"""

from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel, inlined
from xregr.stats.kernels.lanes import any_lane, get, put, splat, sqrt, where
from xregr.stats.kernels.scores import LOADING, REGRESSOR, SPREAD

#: The planes of the work on the blocks. From `OWN` on, each parameter has two.
ROOT, ERROR, LEVERAGE, CURVES, OWN = 0, 1, 2, 3, 7
PAST, GAIN = OWN, OWN + 1
SAMPLES, DOF, LOST, LOST_ADJACENT = range(4)
#: What `_describe` keeps of each parameter, and how many those are.
ALONE, UNIT, SMOOTHNESS, MEMORY, HIDING, WITHIN_DOF, EFFECTIVE, FACTS = range(8)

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
def _curves(work: Array, places: Array) -> tuple[Any, Any]:
    """Keep orthogonal polynomials. Gives the sums of squares of the quadratic and the cubic."""
    norm = moment = earlier = step = splat(0)
    for b in range(len(places)):
        root = get(work, (ROOT, b))
        put(work, (CURVES, b), root)
        norm, moment = norm + root * root, moment + root * root * places[b]
    for k in range(CURVES, CURVES + 3):
        middle, earlier = moment / norm, norm
        norm = moment = splat(0)
        for b in range(len(places)):
            before = get(work, (max(k - 1, CURVES), b))
            value = (places[b] - middle) * get(work, (k, b)) - step * before
            put(work, (k + 1, b), value)
            norm, moment = norm + value * value, moment + value * value * places[b]
        step = norm / earlier
    return earlier, norm


@inlined
def _cap_bends(work: Array, norms: Any, count: Any, left: Any, in_trend: Any) -> bool:
    """Shrink the errors' quadratic and cubic parts to what the rest of them could explain."""
    length, on_quadratic, on_cubic = work.shape[1], splat(0), splat(0)
    for b in range(length):
        on_quadratic += get(work, (CURVES + 2, b)) * get(work, (ERROR, b))
        on_cubic += get(work, (CURVES + 3, b)) * get(work, (ERROR, b))
    on_quadratic, on_cubic = on_quadratic / norms[0], on_cubic / norms[1]
    rest = _no_neighbours()
    for b in range(length):
        bend = on_quadratic * get(work, (CURVES + 2, b)) + on_cubic * get(work, (CURVES + 3, b))
        rest = _with_next(rest, get(work, (ERROR, b)) - bend, get(work, (ROOT, b)) > 0)

    p = _autocorrelation(rest[1] / rest[0], count, left, splat(2), 2 - 7 / count, splat(0))
    # Neighbours in a polynomial of degree k correlate by about 1 - (2 k + 1) / count.
    level, changed = p * (1 - 1 / count), False
    for k in range(2, 4):
        size, norm = on_quadratic if k == 2 else on_cubic, norms[k - 2]
        q = p * (1 - (2 * k + 1) / count)
        gain = (1 + q) / (1 - q)
        spare = left * (1 - (gain + (1 + level) / (1 - level)) / count)
        variance = _error_variance(rest[0], rest[2], count, spare) * _allowing_for_noise(q, left)
        limit = BEND_CAP * sqrt(variance * gain / norm)
        excess = where(count > FEWEST_FOR_BENDS - 1, size - _clipped(size, 0 - limit, limit), 0)
        excess = where(in_trend, excess, 0)
        if any_lane(excess * excess > 0):
            changed = True
            for b in range(length):
                put(work, (ERROR, b), get(work, (ERROR, b)) - excess * get(work, (CURVES + k, b)))
    return changed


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
            put(work, (PAST + 2 * i, b), past)
            trace += get(terms, (pack, REGRESSOR, i, b)) * past
            decay = where(get(work, (ROOT, b)) > 0, p, 1)
            past = decay * past + p * get(terms, (pack, LOADING, i, b))
    return 2 * trace


@inlined
def _persistence(steps: Any, count: Any, scatter: Any) -> Any:
    """Of single samples, from the steps between blocks over the scatter within them."""
    return _clipped(1 - 2 / (steps / (2 * (count - 1) * scatter) + 1), 0, 1)


@inlined
def _describe(terms: Array, pack: int, i: int, work: Array, sizes: Any, facts: Array) -> None:
    """Keep how a parameter's leverage lies, and what makes up for it in each block's score."""
    count, samples, lost, to_others = sizes
    loadings, spread, uneven, lumped = _no_neighbours(), splat(0), splat(0), splat(0)
    for b in range(terms.shape[3]):
        loading, part = get(terms, (pack, LOADING, i, b)), get(terms, (pack, SPREAD, i, b))
        loadings = _with_next(loadings, loading, get(work, (ROOT, b)) > 0)
        spread, uneven = spread + part, uneven + part * part
        lumped += (loading * loading + part) * (loading * loading + part)
    alone, unit = loadings[0], loadings[0] + spread
    between, per_unit, per_block = alone / unit, 1 / unit, lost / count
    for b in range(terms.shape[3]):
        loading, part = get(terms, (pack, LOADING, i, b)), get(terms, (pack, SPREAD, i, b))
        leverage = ((1 - between) * loading * loading + part) * per_unit
        leverage = _greater(leverage, (1 - between) * to_others)
        leverage += between * (get(work, (LEVERAGE, b)) + per_block)
        put(work, (GAIN + 2 * i, b), 1 / sqrt(_greater(1 - leverage, 0.1)))
    put(facts, (i, ALONE), alone)
    put(facts, (i, UNIT), unit)
    put(facts, (i, SMOOTHNESS), where(alone > 0, loadings[1] / alone, 0))
    put(facts, (i, MEMORY), _persistence(loadings[2], count, spread / (samples - count)))
    put(facts, (i, HIDING), _greater(uneven / unit, spread * to_others))
    put(facts, (i, WITHIN_DOF), _greater(spread * spread / uneven - 1, 1))
    put(facts, (i, EFFECTIVE), unit * unit / lumped)


@inlined
def _scored(terms: Array, own: int, within: Array, pack: int, i: int, work: Array) -> Any:
    """The squares of a parameter's scores within the blocks and between them, its loadings'
    products with earlier ones, and the variance of the sum of its whole scores as an AR(1)."""
    scores = _no_neighbours()
    seen = fanning = lagged = splat(0)
    for b in range(terms.shape[3]):
        loading, inner = get(terms, (own, LOADING, i, b)), get(within, (pack, i, b))
        leaning = loading * get(work, (ERROR, b))
        seen, fanning = seen + inner * inner, fanning + leaning * leaning
        lagged += loading * get(work, (PAST + 2 * i, b))
        score = (inner + leaning) * get(work, (GAIN + 2 * i, b))
        scores = _with_next(scores, score, get(work, (ROOT, b)) > 0)
    r = _clipped(scores[1] / scores[0], 0, 0.9)
    return seen, fanning, lagged, scores[0] * (1 + r) / (1 - r)


@bare_kernel
def variances(
    scores: tuple[Array, ...],
    straight: float,
    work: Array,
    facts: Array,
    first: int,
    parts: Array,
    joint: Array,
) -> None:
    """Fill in the planes of `errors.time_blocks.Variances`, from their `first` pack on.

    Bends are capped where a line in time explains more than the share `straight` of a regressor.
    Unless it is empty, `joint` gets a matrix whose correlations are the parameters'.
    """
    places, roots, terms, fit, block_errors, within, rss = scores
    size, length, sharing = terms.shape[2], len(places), len(rss) // len(roots)
    for own in range(len(roots)):
        samples, dof, count = get(fit, (own, SAMPLES)), get(fit, (own, DOF)), splat(0)
        for b in range(length):
            count += where(get(roots, (own, b)) > 0, 1, 0)
            put(work, (ROOT, b), get(roots, (own, b)))
        lost, adjacent = _lost_to_cycle(fit, own, count, size)
        left, to_others = _greater(count - lost, count * 0.25), _greater(1 - (dof + 2) / samples, 0)
        in_trend = (_straightness(terms, own, work, places) if straight else splat(1)) > straight
        norms = _curves(work, places) if any_lane(in_trend) else (count, count)
        used, smooth = _smoothness(terms, own, work)
        spare = left * (1 - used / count)
        for i in range(size):
            _describe(terms, own, i, work, (count, samples, lost, to_others), facts)

        for pack in range(own * sharing, (own + 1) * sharing):
            for b in range(length):
                put(work, (ERROR, b), get(block_errors, (pack, b)))
            errors = raw = _neighbours(work, ERROR)
            if any_lane(in_trend) and _cap_bends(work, norms, count, left, in_trend):
                errors = _neighbours(work, ERROR)

            # Between the blocks, errors are AR(1).
            p = _autocorrelation(errors[1] / errors[0], count, left, used, smooth, adjacent)
            if_red = used + _look_back(terms, own, work, p)
            variance = _error_variance(errors[0], errors[2], count, left * (1 - if_red / count))
            variance = where(spare > 1e-6, variance, 0)

            # Within them, the scatter tells what a block's own leverage hides of its score.
            scatter = _greater(get(rss, (pack,)) - raw[0], 0) / (dof - spare)
            scatter = where(dof - spare > 0.5, scatter, 0)
            persistence = _persistence(raw[2], count, scatter)

            for i in range(size):
                alone, unit = get(facts, (i, ALONE)), get(facts, (i, UNIT))
                smoothness, hiding = get(facts, (i, SMOOTHNESS)), get(facts, (i, HIDING))
                within_dof, effective = get(facts, (i, WITHIN_DOF)), get(facts, (i, EFFECTIVE))
                seen, fanning, lagged, long_run = _scored(terms, own, within, pack, i, work)
                q, between = p * smoothness, variance * (alone + 2 * lagged)
                from_p = (
                    1.6 * (smoothness * smoothness - q * q) / ((1 - q * q) * (1 - q * q) * left)
                )
                # Errors may be larger just where they count most. In a trend that is only its bend.
                fanning = _greater(fanning * count / (alone * errors[0]) - FANNING_BY_CHANCE, 1)
                fanning = where(in_trend, 1, fanning)

                memory = _clipped(get(facts, (i, MEMORY)) * persistence, 0, 0.999)
                hidden = (
                    scatter * hiding * _clipped((1 + memory) / (1 - memory), 1, samples / count)
                )
                noise, inner = seen * seen / within_dof + hidden * hidden / count, seen + hidden
                for plane, value in enumerate((
                    unit,
                    between * fanning * _allowing_for_noise(q, left),
                    (1 / _greater(spare, 1e-6) + from_p) * fanning * fanning,
                    inner,
                    where(noise > 0, noise / (inner * inner), 0),
                    long_run,
                    count,
                    spare,
                    effective,
                )):  # fmt: skip
                    put(parts, (plane, i, first + pack), value)
                if len(joint):
                    put(joint, (i, i, first + pack), between + seen)
                    for j in range(i):
                        value = _covariance(terms, own, within, pack, i, j, work, variance)
                        put(joint, (i, j, first + pack), value)
                        put(joint, (j, i, first + pack), value)


@inlined
def _covariance(
    terms: Array, own: int, within: Array, pack: int, i: int, j: int, work: Array, variance: Any
) -> Any:
    onward = back = inner = splat(0)
    for b in range(terms.shape[3]):
        first, second = get(terms, (own, LOADING, i, b)), get(terms, (own, LOADING, j, b))
        onward += first * (second + get(work, (PAST + 2 * j, b)))
        back += second * get(work, (PAST + 2 * i, b))
        inner += get(within, (pack, i, b)) * get(within, (pack, j, b))
    return variance * (onward + back) + inner
