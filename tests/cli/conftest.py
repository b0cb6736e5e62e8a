import numpy as np
import pytest
import xarray as xr

from tests.archives import record, write_years
from tests.support import dates, series


@pytest.fixture
def data():
    return record()


@pytest.fixture
def files(data, tmp_path):
    (tmp_path / "in").mkdir()
    return write_years(data, tmp_path / "in")


@pytest.fixture
def table(tmp_path):
    index = series(np.random.default_rng(5).normal(size=(2, 72))[0], dates(72, start="1999"), "a")
    path = tmp_path / "index.csv"
    xr.Dataset({"a": index, "b": index**2}).to_pandas().to_csv(path)
    return path
