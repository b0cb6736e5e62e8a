"""The manual's examples run as they are printed."""

import doctest
import inspect
import re
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
import xarray as xr

import xregr
from docs import reference
from xregr.plots import Plots
from xregr.verbs import table

ROOT = Path(__file__).parents[2]
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")))
}
VERBS = [name for name in xregr.__all__ if inspect.isfunction(getattr(xregr, name))]
DOCSTRINGS = {name: getattr(xregr, name).__doc__ for name in (*table.VERBS, *VERBS)} | {
    f"plot.{name}": plot.__doc__ for name, plot in vars(Plots).items() if name[0] != "_"
}


@pytest.fixture
def scratch(tmp_path, sample_data, monkeypatch):
    (tmp_path / "sample_data").symlink_to(sample_data)
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    yield tmp_path
    plt.close("all")


@pytest.mark.parametrize("page", PAGES)
def test_examples_run_and_give_the_figures_they_show(page, scratch):
    """A line such as ``expression  # -> 0.53`` must give that number, to the digits shown."""
    namespace = {}
    for block in PAGES[page]:
        exec(compile(block, page, "exec"), namespace)
        for expression, shown, decimals in re.findall(r"(?m)^(.+?)  # -> (-?\d+\.?(\d*))", block):
            value = float(eval(expression, namespace))
            assert value == pytest.approx(float(shown), abs=0.51 * 10.0 ** -len(decimals)), (
                expression
            )


def test_the_index_leads_to_every_page():
    linked = re.findall(r"\]\(([\w.-]+)\)", (ROOT / "docs" / "index.md").read_text("utf-8"))
    pages = {page.name for page in (ROOT / "docs").iterdir() if page.suffix in (".md", ".ipynb")}
    assert set(linked) == pages - {"index.md"}


def test_the_notebook_runs_to_a_map(scratch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(ROOT / "docs" / "walkthrough.ipynb", as_version=4)
    (scratch / "docs").mkdir()
    nbclient.execute(notebook, cwd=scratch / "docs", timeout=300)
    last = [cell for cell in notebook.cells if cell.cell_type == "code"][-1]
    assert any("image/png" in output.get("data", {}) for output in last.outputs)


@pytest.mark.parametrize("name", [name for name in VERBS if not name.startswith("open_")])
def test_the_accessor_shows_each_function(name):
    function, method = getattr(xregr, name), getattr(xr.DataArray(1).regr, name)
    parameters = list(inspect.signature(function).parameters)
    assert list(inspect.signature(method).parameters) == parameters[1:]
    assert method.__doc__ == function.__doc__
    assert all(re.search(rf"(?m)^\s*{parameter} :", function.__doc__) for parameter in parameters)


@pytest.mark.parametrize("name", DOCSTRINGS)
def test_each_verb_reader_and_plot_has_an_example_that_runs(name, scratch):
    text = DOCSTRINGS[name]
    example = doctest.DocTestParser().get_doctest(text, {"xr": xr, "xregr": xregr}, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_the_reference_is_that_of_the_table_of_verbs():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.text(), "run docs/reference.py"
