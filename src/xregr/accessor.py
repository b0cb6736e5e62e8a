"""The ``.regr`` accessor: the verbs, with the object before it as their first argument."""

import xarray as xr

from xregr.plots import Plots
from xregr.verbs import (
    aggregation,
    align,
    changes,
    comparison,
    correlation,
    description,
    diagnostics,
    ensembles,
    extremes,
    models,
    prediction,
    regression,
    removal,
    resampling,
    self_correlation,
    significance,
    summary,
)


@xr.register_dataarray_accessor("regr")
@xr.register_dataset_accessor("regr")
@xr.register_datatree_accessor("regr")
class Regr(
    aggregation.Methods,
    align.Methods,
    changes.Methods,
    comparison.Methods,
    correlation.Methods,
    description.Methods,
    diagnostics.Methods,
    ensembles.Methods,
    extremes.Methods,
    models.Methods,
    prediction.Methods,
    regression.Methods,
    removal.Methods,
    resampling.Methods,
    self_correlation.Methods,
    significance.Methods,
    summary.Methods,
):
    """Correlation, trends and regression, with this object as the response y."""

    def __init__(self, data: xr.DataArray | xr.Dataset | xr.DataTree) -> None:
        self._data = data

    @property
    def plot(self) -> Plots:
        """Figures, such as ``map`` of a result and ``trend`` of a series."""
        return Plots(self._data)
