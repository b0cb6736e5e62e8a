"""Exact quantile regression, by Barrodale and Roberts' simplex method.

A best fit passes through as many samples as it has parameters: its basis. Each step lets go of one
of them, and moves along that edge for as long as the loss falls, to another.
"""

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel

#: Ties would let the search circle, so y is shaken by this share of its spread until the end.
_SHAKE = 1e-10
#: Where several lines are best, weights shaken by this share choose one, as rounding would not.
_TIE_BREAK = 1e-6
_TOLERANCE = 1e-10
#: The samples that each search of `_approach` takes, as multiples of the first's share of them.
_SHARES = (1.0, 3.0, 1.5, 0.75, 0.4, 0.2, 0.2)
#: It pays only for cycles through the day and the like.
_MOST_SHARE, _FEWEST_PARAMETERS = 0.1, 20
#: In place of a sample in the basis: none yet, and none ever, since the data do not fix it.
_FREE, _IDLE = -1, -2


@inlined
def _first_to_reach(times: Array, gains: Array, rows: Array, count: int, need: float) -> int:
    """The row, in order of time, at which the gains add up to the need. It spoils the arrays."""
    while True:
        a, b, c = times[0], times[count // 2], times[count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        before, at, row = 0.0, 0.0, rows[0]
        for i in range(count):
            before += gains[i] * (times[i] < pivot)
            if times[i] == pivot:
                at, row = at + gains[i], rows[i]
        side = -1.0 if before >= need and before > 0 else 1.0
        if side > 0:
            need -= before + at
            if need <= 0:
                return row
        kept = np.uint64(0)
        for i in range(count):
            time = times[i]
            times[kept], gains[kept], rows[kept] = time, gains[i], rows[i]
            kept += np.uint64(side * (time - pivot) > 0)
        if kept == 0:
            return row
        count = int(np.int64(kept))


@inlined
def _evaluate(x: Array, places: Array, varies: Array, parameters: Array, out: Array) -> None:
    out[:] = 0.0
    for k in range(len(x)):
        if varies[k]:
            for i in range(len(out)):
                out[i] += x[k, i] * parameters[places[k, i]]
        else:
            own = parameters[places[k, 0]]
            for i in range(len(out)):
                out[i] += x[k, i] * own


@inlined
def _best_edge(
    edges: Array, basis: Array, pull: Array, q: float, duals: Array
) -> tuple[int, float]:
    """The edge along which the loss falls fastest, or -1, and how fast. Free ones come first."""
    best, rate, steepest = -1, 0.0, 0.0
    for j in range(len(basis)):
        along, length = 0.0, 0.0
        for k in range(len(basis)):
            along += edges[j, k] * pull[k]
            length += edges[j, k] ** 2
        duals[j] = -along
        if basis[j] == _FREE:
            return j, abs(along)
        fall = max(along + q - 1, -along - q)
        if basis[j] >= 0 and fall > _TOLERANCE and fall**2 > steepest * length:
            best, rate, steepest = j, fall, fall**2 / length
    return best, rate


@kernel
def _descend(
    x: Array, places: Array, varies: Array, q: float, residuals: Array, signs: Array,
    edges: Array, basis: Array, pull: Array, moved: Array, most_steps: int,
) -> bool:  # fmt: skip
    """From any fit to the best. `signs` gets the loss's slopes, which no column correlates with.

    Row j of `edges` is the change of parameters that raises basis sample j by 1, and no other.
    `pull` starts as that of any samples that are left out. `moved` gets the parameters' change.
    """
    n, size = len(residuals), len(basis)
    duals, edge = np.empty(size), np.empty(size)
    moves, times, gains, rows = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.int64)
    for i in range(n):
        signs[i] = q - (residuals[i] < 0)
    for j in range(size):
        if basis[j] >= 0:
            signs[basis[j]] = residuals[basis[j]] = 0.0
        else:
            basis[j] = _FREE
    for i in range(n):
        for k in range(len(x)):
            pull[places[k, i]] += signs[i] * x[k, i]
    for _ in range(most_steps):
        j, rate = _best_edge(edges, basis, pull, q, duals)
        if j < 0:
            for j in range(size):
                if basis[j] >= 0:
                    signs[basis[j]] = duals[j]
            return True
        way, reach = -1.0 if duals[j] > 0 else 1.0, 0.0
        for k in range(size):
            edge[k] = way * edges[j, k]
            reach += abs(edge[k])
        _evaluate(x, places, varies, edge, moves)
        count = np.uint64(0)
        for i in range(n):
            times[count], gains[count], rows[count] = residuals[i] / moves[i], abs(moves[i]), i
            count += np.uint64((signs[i] * moves[i] > 0) & (abs(moves[i]) > _TOLERANCE * reach))
        if count == 0:
            if basis[j] != _FREE:
                return False
            basis[j] = _IDLE
            continue
        new = _first_to_reach(times, gains, rows, np.int64(count), rate)
        old, step = basis[j], residuals[new] / moves[new]
        for i in range(n):
            residuals[i] -= step * moves[i]
            if residuals[i] * signs[i] < 0 or i in (new, old):
                below = way > 0 if i == old else residuals[i] < 0
                sign = 0.0 if i == new else q - below
                for k in range(len(x)):
                    pull[places[k, i]] += (sign - signs[i]) * x[k, i]
                signs[i] = sign
        basis[j], residuals[new] = new, 0.0
        for other in range(size):
            moved[other] += step * edge[other]
            share = 0.0
            for k in range(len(x)):
                share += x[k, new] * edges[other, places[k, new]]
            for k in range(size):
                edges[other, k] += ((other == j) - share) * edge[k] / moves[new]
    return False


@inlined
def _descend_on(
    ranks: Array, most: float, pulling: bool, x: Array, places: Array, varies: Array, q: float,
    residuals: Array, edges: Array, basis: Array,
) -> None:  # fmt: skip
    """On the basis and the samples with low `ranks`, which it spoils.

    If the others are `pulling`, they are taken to keep their sides.
    """
    n, size, width = len(residuals), len(basis), len(x)
    pull, moved, rows, count = np.zeros(size), np.zeros(size), np.empty(n, np.int64), 0
    for j in range(size):
        if basis[j] >= 0:
            ranks[basis[j]], rows[count], basis[j] = np.nan, basis[j], count
            count += 1
    for i in range(n):
        if ranks[i] <= most:
            rows[count] = i
            count += 1
        elif pulling and ranks[i] > most:
            for k in range(width):
                pull[places[k, i]] += (q - (residuals[i] < 0)) * x[k, i]
    own_x, own_places = np.empty((width, count)), np.empty((width, count), places.dtype)
    left, signs = np.empty(count), np.empty(count)
    for i in range(count):
        left[i] = residuals[rows[i]]
        for k in range(width):
            own_x[k, i], own_places[k, i] = x[k, rows[i]], places[k, rows[i]]
    steps = 8 + size * (1 if pulling else 2)
    _descend(own_x, own_places, varies, q, left, signs, edges, basis, pull, moved, steps)
    for j in range(size):
        basis[j] = rows[basis[j]] if basis[j] >= 0 else basis[j]
    _evaluate(x, places, varies, moved, ranks)
    for i in range(n):
        residuals[i] -= ranks[i]


@inlined
def _approach(
    x: Array, places: Array, varies: Array, q: float, residuals: Array, weights: Array,
    noise: Array, edges: Array, basis: Array,
) -> None:  # fmt: skip
    """Come near the best fit of many samples, by a random few and then by those near their line.

    After Portnoy and Koenker (1997). Each search leaves fewer samples' sides in doubt.
    """
    n = len(residuals)
    share = (len(basis) / n) ** (1 / 3)
    if share > _MOST_SHARE or len(basis) < _FEWEST_PARAMETERS:
        return
    for turn in range(len(_SHARES)):
        ranks, times, gains, rows = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.int64)
        for i in range(n):
            ranks[i] = times[i] = abs(residuals[i]) / weights[i] if turn else noise[i]
            gains[i], rows[i] = 1.0, i
        most = ranks[_first_to_reach(times, gains, rows, n, _SHARES[turn] * share * n)]
        _descend_on(ranks, most, turn > 0, x, places, varies, q, residuals, edges, basis)


@kernel
def fit_quantile(
    y: Array, origins: Array, spreads: Array, weights: Array, columns: Array, places: Array,
    size: int, centred: int, q: float, fits: Array, signs: Array, residuals: Array,
) -> None:  # fmt: skip
    """Fill in the (cell, sample) results, which stay NaN where the search fails.

    `columns` are (cell or 1, column, sample), and `places` says which of the `size` parameters
    each entry multiplies. The last few may be `centred`, and y measured from its `origins`. The
    basis has no `residuals`.
    """
    width = len(places)
    varies = np.zeros(width, np.bool_)
    for k in range(width):
        varies[k] = places[k].min() < places[k].max()
    noise, state = np.empty((2, y.shape[1])), np.uint64(1)
    for i in range(noise.size):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        noise[i % 2, i // 2] = state / 2.0**64 - 0.5
    for cell in range(len(y)):
        rows = np.flatnonzero(weights[cell] > 0)
        n = len(rows)
        if n == 0:
            continue
        x, own = np.empty((width, n)), np.empty((width, n), places.dtype)
        w, values, source = weights[cell][rows], y[cell][rows], columns[cell % len(columns)]
        for i in range(n):
            w[i] *= 1 + _TIE_BREAK * noise[1, i]
        for k in range(width):
            column = source[k][rows]
            centre, squares = column.mean() if k >= width - centred else 0.0, 0.0
            for i in range(n):
                squares += (column[i] - centre) ** 2
            gain = np.sqrt(n / squares) if squares > 0 else 0.0
            for i in range(n):
                x[k, i], own[k, i] = (column[i] - centre) * gain * w[i], places[k, rows[i]]
        origin = origins[cell]
        left, slopes, line = np.empty(n), np.empty(n), np.empty(n)
        for i in range(n):
            left[i] = (values[i] - origin + _SHAKE * spreads[cell] * noise[0, i]) * w[i]
        edges, basis = np.zeros((size, size)), np.full(size, _FREE)
        for j in range(size):
            edges[j, j] = 1.0
        _approach(x, own, varies, q, left, w, noise[0], edges, basis)
        pull, moved, parameters = np.zeros(size), np.zeros(size), np.zeros(size)
        steps = 200 + 100 * size
        if not _descend(x, own, varies, q, left, slopes, edges, basis, pull, moved, steps):
            continue
        for j in range(size):
            if basis[j] >= 0:
                for k in range(size):
                    parameters[k] += edges[j, k] * (values[basis[j]] - origin) * w[basis[j]]
        _evaluate(x, own, varies, parameters, line)
        for i in range(n):
            fit, row = origin + line[i] / w[i], rows[i]
            fits[cell, row], residuals[cell, row] = fit, values[i] - fit
            signs[cell, row] = slopes[i] * (1 + _TIE_BREAK * noise[1, i])
        for j in range(size):
            if basis[j] >= 0:
                residuals[cell, rows[basis[j]]] = np.nan
