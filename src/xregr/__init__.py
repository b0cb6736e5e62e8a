"""Correlation, trends and regression for climate data. Importing it adds ``.regr`` to xarray."""

from importlib.metadata import version

from xregr.accessor import Regr
from xregr.io.archives import open_archive
from xregr.io.tables import open_index
from xregr.verbs.aggregation import *  # noqa: F403
from xregr.verbs.align import *  # noqa: F403
from xregr.verbs.changes import *  # noqa: F403
from xregr.verbs.comparison import *  # noqa: F403
from xregr.verbs.correlation import *  # noqa: F403
from xregr.verbs.description import *  # noqa: F403
from xregr.verbs.diagnostics import *  # noqa: F403
from xregr.verbs.ensembles import *  # noqa: F403
from xregr.verbs.extremes import *  # noqa: F403
from xregr.verbs.models import *  # noqa: F403
from xregr.verbs.prediction import *  # noqa: F403
from xregr.verbs.regression import *  # noqa: F403
from xregr.verbs.removal import *  # noqa: F403
from xregr.verbs.resampling import *  # noqa: F403
from xregr.verbs.self_correlation import *  # noqa: F403
from xregr.verbs.significance import *  # noqa: F403
from xregr.verbs.summary import *  # noqa: F403
from xregr.verbs.table import VERBS as _VERBS

__version__ = version("xregr")

__all__ = ["Regr", "open_archive", "open_index"]
__all__ += _VERBS
