"""Counts and extremes."""

__all__: list[str] = []


class Methods:
    pass
