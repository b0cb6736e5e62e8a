"""The map that --plot draws."""

import importlib.util
from pathlib import Path

import numpy as np
import xarray as xr

from xregr.io.failures import FileError


def require_format(plot: Path, output: Path) -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise ValueError("--plot needs matplotlib. Install it with: pip install matplotlib")
    if plot.suffix.lower() not in (".png", ".pdf", ".svg") or plot.resolve() == output.resolve():
        raise FileError(f"{plot}: --plot needs a file of its own, ending in .png, .pdf or .svg.")


def rehearse(result: xr.Dataset) -> None:
    """Lay out the figure with ones for the result, so that what cannot be drawn fails at once."""
    ones = {
        name: np.broadcast_to(np.ones((), field.dtype), field.shape) if field.chunks else field.data
        for name, field in result.data_vars.items()
    }
    try:
        draw(result.copy(deep=False, data=ones), None, alpha=None, fdr=False)
    except ValueError as error:
        cause = str(error).partition(" Select some")[0]
        raise FileError(f"--plot: {cause} Narrow the options, or leave out --plot.") from None


def draw(result: xr.Dataset, path: Path | None, alpha: float | None, fdr: bool) -> None:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    figure = result.regr.plot.map(alpha=alpha, fdr=fdr).figure
    try:
        if path:
            figure.savefig(path, dpi=200)
    finally:
        pyplot.close(figure)
