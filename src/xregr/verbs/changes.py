"""Breaks, and differences between trends."""

__all__: list[str] = []


class Methods:
    pass
