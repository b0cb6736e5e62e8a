"""How a result describes its errors and tests."""

from collections.abc import Mapping
from typing import Any

from xregr.results.labelling import Description
from xregr.stats.core.inference import Test
from xregr.stats.errors.method import Errors


def test_attrs(errors: Errors, test: Test) -> dict[str, Any]:
    return errors.attrs | {"alternative": test.alternative, "level": test.level}


def describe_test(subject: str, units: str, attrs: Mapping[str, Any]) -> dict[str, Description]:
    """The outputs that go with any tested estimate. `attrs` come from `test_attrs`."""
    interval = f"the {100 * attrs['level']:g}% interval for the {subject}"
    return {
        "stderr": (f"standard error of the {subject}", units, attrs),
        "statistic": (f"test statistic of the {subject}", "1", attrs),
        "pvalue": (f"p-value of the {subject}", "1", attrs),
        "ci_low": (f"lower end of {interval}", units, attrs),
        "ci_high": (f"upper end of {interval}", units, attrs),
        "n": ("number of valid samples", "1"),
        "n_eff": ("effective number of independent samples", "1", attrs),
        "dof": ("degrees of freedom of the test", "1", attrs),
    }
