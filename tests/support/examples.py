"""Finds the `python` blocks of Markdown pages, and runs them."""

import re
import runpy
from contextlib import chdir, redirect_stdout
from io import StringIO

import pytest

_BLOCK = re.compile(
    r"^```python\n(.*?)^```$(?:\n\nIt prints:\n\n```text\n(.*?)^```$)?", re.M | re.S
)


def examples_in(pages):
    """Returns a test's parameters for each block: its code, and what the page says it prints."""
    return [
        pytest.param(code, printed, id=f"{page.name}-{number}")
        for page in pages
        for number, (code, printed) in enumerate(_BLOCK.findall(page.read_text("utf-8")), 1)
    ]


def check_example(code, printed, provider, folder):
    provider.respond = lambda body: "A reply."
    script = folder / "example.py"
    script.write_text(code, encoding="utf-8")
    with chdir(folder), redirect_stdout(StringIO()) as output:
        runpy.run_path(str(script), run_name="__main__")
    if printed:
        assert output.getvalue() == printed
