"""Small matrices, one for each cell. Cells are the last axis of every array."""

import numpy as np

from xregr.stats.core.statistic import Array


def eliminate(matrix: Array, k: int, usable: Array) -> Array:
    """Regress every variable on variable k (Goodnight's sweep), in the `usable` cells.

    Among swept variables the matrix then holds minus their inverse, between those and the others
    the coefficients, and among the others their residual products.
    """
    pivot = np.where(usable, matrix[k, k], np.inf)
    row = matrix[k] / pivot
    swept = matrix[k][:, None] * row
    np.subtract(matrix, swept, out=swept)
    swept[k] = swept[:, k] = row
    swept[k, k] = -1 / pivot
    return swept


def dot(a: Array, b: Array) -> Array:
    """Sum over the first axis of a product."""
    return (a * b).sum(axis=0)


def matmul(a: Array, b: Array) -> Array:
    """A matrix product in each cell."""
    return np.einsum("ij...,jk...->ik...", a, b)


def diagonal(matrix: Array) -> Array:
    return matrix.diagonal().T
