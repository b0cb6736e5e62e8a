"""The commands come from the table of verbs."""

import click
import pytest

from tests.archives import run
from xregr.verbs.table import VERBS
from xregr_cli import options, tabulate
from xregr_cli.commands import main


def test_the_table_is_current():
    assert tabulate.FILE.read_text(encoding="utf-8") == tabulate.text(), (
        "Run: python -m xregr_cli.tabulate"
    )


@pytest.mark.parametrize("verb", sorted(VERBS.keys() - {"align", "corr"}))
def test_each_parameter_is_an_option(verb):
    command = main.get_command(click.Context(main), verb)
    names = {option.name.removeprefix(options.OWN) for option in command.params}
    assert names >= set(list(VERBS[verb].defaults)[1:])
    assert run(verb, "--help").exit_code == 0
