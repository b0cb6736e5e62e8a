"""What every method of finding errors has, and the classical one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import Array, Sweep


@dataclass(frozen=True)
class Errors:
    """The classical errors, which take samples to be independent. Other methods amend them."""

    description: ClassVar[str] = "iid (independent errors)"
    #: Whether a test should equal the textbook's, in any way that it differs from a regression's.
    classical: ClassVar[bool] = True
    #: Whether a test must be at least as cautious as the textbook's.
    cautious: ClassVar[bool] = False
    #: The tile arrays that it needs besides the model's.
    reads: ClassVar[tuple[str, ...]] = ()
    #: Added to every error: NaN if nothing can be said of them.
    unknown: ClassVar[float] = 0

    @property
    def attrs(self) -> dict[str, Any]:
        """What a result records of the method."""
        return {"errors": self.description}

    def for_correlation(self) -> Errors:
        """The method for a relation between y and the last regressor, in which neither leads."""
        return self

    def at_least(self, own: Array, classical: Array) -> Array:
        """A p-value or a critical value, raised to the classical one if the method is cautious."""
        return np.maximum(own, classical) if self.cautious else own

    def sweeps(self, model: Model) -> list[Sweep]:
        """Those that end in an `Estimate`: as few as the method allows."""
        solve = solving_sweep(model)
        return [replace(solve, finish=partial(self._scaled, solve))]

    def _scaled(self, solve: Sweep, summary: Any, _: None) -> Estimate:
        fit = solve.finish(summary, None)
        return Estimate.scaled(fit, fit.variance + self.unknown, fit.dof + self.unknown)


@dataclass(frozen=True)
class Untestable(Errors):
    description = "auto (not available: neighbouring points are not independent)"
    classical = False
    unknown = np.nan
