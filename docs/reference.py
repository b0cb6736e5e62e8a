"""Writes the generated parts of api.md from the table of verbs: ``python docs/reference.py``."""

import inspect
from itertools import groupby
from pathlib import Path

import xregr  # noqa: F401  (fills the table)
from xregr.verbs.table import VERBS

PAGE = Path(__file__).with_name("api.md")
SHARED = "weights min_count seasonal within given lag by window errors alternative level match"
OPTIONS, LISTING, END = "<!-- options -->", "<!-- verbs -->", "<!-- end -->"


def options():
    names = SHARED.split()
    yield "| Verb | " + " | ".join(f"`{name}`" for name in names) + " |"
    yield "|---" * (len(names) + 1) + "|"
    for verb, row in sorted(VERBS.items()):
        if "y" in row.defaults:
            marks = ("yes |" if name in row.defaults else "|" for name in names)
            yield f"| `{verb}` | {' '.join(marks)}"


def listing():
    rows = sorted(VERBS.items(), key=lambda item: item[1].function.__module__)
    for module, verbs in groupby(rows, lambda item: inspect.getmodule(item[1].function)):
        yield f"## {module.__doc__.splitlines()[0].rstrip('.')}\n"
        yield from (f"::: xregr.{name}\n" for name, _ in verbs)


def text():
    page = PAGE.read_text(encoding="utf-8")
    for mark, lines in ((OPTIONS, options()), (LISTING, listing())):
        before, _, rest = page.partition(mark)
        page = "\n".join([before + mark, "", *lines, "", rest[rest.index(END) :]])
    return page


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
