"""What the members of an ensemble agree on, and when their signal emerges."""

__all__: list[str] = []


class Methods:
    pass
