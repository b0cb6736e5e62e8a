import os
from pathlib import Path

import hypothesis
import pytest

import xregr  # noqa: F401  (registers the accessor)
from xregr.engine import lazy

hypothesis.settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("XREGR_REFERENCE_DATA")
    if not folder:
        pytest.skip("XREGR_REFERENCE_DATA is unset: the reference records are not redistributed")
    return Path(folder)


@pytest.fixture(scope="session")
def sample_data():
    return Path(__file__).parents[1] / "sample_data"


@pytest.fixture
def unjoined(monkeypatch):
    """Summarise every chunk on its own, as large ones are, so that small tests reach the merges."""
    monkeypatch.setattr(lazy, "piece_size", lambda *_: 0)
