"""What xregr takes from netCDF4 that is not public."""

from typing import Any


def whole(variable: Any) -> Any:
    """All of a numeric variable, undecoded. Indexing takes four times as long for a coordinate."""
    shape = variable.shape
    if not (shape and all(shape) and hasattr(variable, "_get")):
        return variable[...]
    return variable._get([0] * len(shape), list(shape), [1] * len(shape))
