"""Moments and least squares, and the description of a statistic as data."""
