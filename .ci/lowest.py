"""For a run on the lowest versions that pyproject.toml allows.

As a script this prints those requirements. As a pytest plugin it keeps a fifth of the tests.
"""

import tomllib
import zlib
from pathlib import Path

ONE_IN = 5
SLOW = ("calibration", "test_docs")


def pytest_collection_modifyitems(items):
    """Chosen by name, so that adding or moving a test does not change which others run."""
    items[:] = [
        item
        for item in items
        if zlib.crc32(item.name.encode()) % ONE_IN == 0
        and not any(word in item.path.name for word in SLOW)
    ]


def lowest_requirements():
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [project["optional-dependencies"][name] for name in ("plot", "cluster", "zarr")]
    for requirements in (project["dependencies"], *extras):
        for requirement in requirements:
            if ">=" not in requirement:
                raise SystemExit(f"{requirement} needs a lower bound in pyproject.toml.")
            yield requirement.replace(">=", "==", 1)


if __name__ == "__main__":
    print(*lowest_requirements(), sep="\n")
