"""Starts Turnscope's hook in a watched Python program.

Python imports this file at start-up, because its folder is put on PYTHONPATH. The folder is taken
off the path again, and any `sitecustomize` that this one has hidden is run.
"""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path


def _run_the_hidden_sitecustomize() -> None:
    here = Path(__file__).parent
    sys.path[:] = [each for each in sys.path if Path(each) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if os.environ.get("TURNSCOPE_WATCH"):
        importlib.import_module("turnscope_hook").install()
    _run_the_hidden_sitecustomize()
