"""Means and extremes over periods and regions."""

__all__: list[str] = []


class Methods:
    pass
