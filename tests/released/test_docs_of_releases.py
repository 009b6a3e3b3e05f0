"""What the user docs of each release show still works: its examples run, and its names import."""

from importlib import import_module
from pathlib import Path

import pytest
import yaml

from tests.support.examples import check_example, examples_in

HERE = Path(__file__).parent


@pytest.mark.parametrize(("code", "printed"), examples_in(sorted(HERE.glob("examples/*.md"))))
def test_an_example_runs(code, printed, provider, tmp_path):
    check_example(code, printed, provider, tmp_path)


def test_every_name_imports():
    modules = yaml.safe_load((HERE / "names.yaml").read_text(encoding="utf-8"))
    missing = [
        f"{module}.{name}"
        for module, names in modules.items()
        for name in names.split()
        if not hasattr(import_module(module), name)
    ]
    assert missing == []
