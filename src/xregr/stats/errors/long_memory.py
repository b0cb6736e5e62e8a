"""Errors averaged over power-law spectra (after Müller and Watson 2016)."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, special

from xregr.stats.core.matrices import eliminate
from xregr.stats.core.statistic import Array
from xregr.stats.errors.layout import FEWEST_BLOCKS
from xregr.stats.errors.scores import Scores
from xregr.stats.errors.time_blocks import TimeBlocks, Variances

#: The memory parameters d, for which the j-th cosine has a variance of j ** (-2 d).
_MEMORIES = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7])
_PRIOR = np.array([6, 1, 1, 1, 1, 1, 1]) / 12


@dataclass(frozen=True)
class LongMemory(TimeBlocks):
    """As the default errors, but for their part between the blocks."""

    description = "long-memory (time blocks, averaged over power-law spectra)"
    straight = np.inf

    def _variances(self, scores: Scores, first: int, planes: Array, joint: Array) -> None:
        super()._variances(scores, first, planes, joint)
        parts = Variances(*planes[:, :, first : first + len(scores.rss)])
        roots, errors = (a.swapaxes(1, 2) for a in np.broadcast_arrays(scores.roots, scores.errors))
        terms = np.broadcast_to(scores.terms, (len(errors), *scores.terms.shape[1:]))
        regressors, loadings = terms[:, :2].transpose(1, 2, 0, 4, 3)
        for count in np.unique(parts.blocks[parts.blocks >= FEWEST_BLOCKS]).astype(int):
            cells = parts.blocks[0] == count
            series = np.concatenate([loadings[:, cells], regressors[:, cells], errors[None, cells]])
            held = series[:, roots[cells] > 0].reshape(len(series), -1, count)
            cosines, size = fft.dct(held, norm="ortho"), len(loadings)
            found = _averaged(cosines[:size], cosines[size:], np.maximum(parts.spare[0, cells], 1))
            parts.between[:, cells], parts.between_noise[:, cells] = found


def _averaged(loadings: Array, variables: Array, spare: Array) -> tuple[Array, Array]:
    """Each parameter's variance and one over its degrees of freedom.

    Arrays are (series, cell, cosine). The variables are the regressors and then the errors.
    """
    spectra = np.maximum(np.arange(loadings.shape[-1]), 0.5) ** (-2 * _MEMORIES[:, None])
    matrix = np.moveaxis((variables[:, None] * variables) @ (1 / spectra.T), -1, 2)
    likelihood, sizes = (
        -np.log(spectra).sum(axis=1)[:, None] / 2,
        matrix.diagonal().T.swapaxes(1, 2),
    )
    for k in range(len(variables) - 1):
        usable = (matrix[k, k] > 1e-9 * sizes[k]).all(axis=0)
        likelihood = likelihood - np.log(np.where(usable, matrix[k, k], 1)) / 2
        matrix = eliminate(matrix, k, usable)
    squares = np.maximum(matrix[-1, -1], np.finfo(float).tiny)
    likelihood = likelihood - spare * np.log(squares) / 2
    weights = special.softmax(likelihood + np.log(_PRIOR)[:, None], axis=0)

    logs = np.log(np.moveaxis(loadings**2 @ spectra.T, -1, 1) * squares / spare) + _log_bias(spare)
    mean = (weights * logs).sum(axis=1)
    spread = (weights * (logs - mean[:, None]) ** 2).sum(axis=1) + special.polygamma(1, spare / 2)
    # Student's t is a normal whose log variance has the variance trigamma(dof / 2), near this.
    dof = (1 + np.sqrt(1 + 2 * spread)) / spread
    return np.nan_to_num(np.exp(mean - _log_bias(dof))), np.nan_to_num(1 / dof)


def _log_bias(dof: Array) -> Array:
    """The mean of the logarithm of ``dof / chi2(dof)``."""
    return np.log(dof / 2) - special.digamma(dof / 2)
