import numpy as np
import pytest
from scipy import stats

from xregr.stats.core.inference import Test

DOF = np.r_[np.geomspace(0.05, 1e7, 200), np.inf][:, None]
T = np.r_[0, np.geomspace(1e-8, 1e30, 300), np.linspace(0.1, 40, 400), np.inf]


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("sign", [1, -1])
def test_students_tail_equals_scipys_far_out(alternative, sign):
    t = sign * T
    tails = {
        "two-sided": 2 * stats.t.sf(T, DOF),
        "less": stats.t.sf(-t, DOF),
        "greater": stats.t.sf(t, DOF),
    }
    np.testing.assert_allclose(Test(alternative).pvalue(t, DOF), tails[alternative], 1e-10, 1e-290)


def test_nothing_to_test_gives_nan():
    assert np.isnan(
        Test().pvalue(np.array([np.nan, 1, 1, 1, np.inf]), np.array([5, 0, -1, np.nan, np.nan]))
    ).all()
