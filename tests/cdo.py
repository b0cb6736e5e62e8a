"""CDO as an oracle."""

import shutil
import subprocess

import pytest
import xarray as xr

needs_cdo = pytest.mark.skipif(not shutil.which("cdo"), reason="CDO is not installed")


def cdo(folder, *arguments):
    """The Dataset that a CDO command writes. Datasets among the arguments are saved for it."""
    words = [
        argument if isinstance(argument, str) else f"in{i}.nc"
        for i, argument in enumerate(arguments)
    ]
    for word, argument in zip(words, arguments, strict=True):
        if word is not argument:
            argument.to_netcdf(folder / word)
    subprocess.run(["cdo", "-s", "-b", "F64", *words, "out.nc"], cwd=folder, check=True)
    return xr.load_dataset(folder / "out.nc")
