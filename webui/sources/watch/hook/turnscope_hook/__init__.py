"""Reports a watched Python program's calls to its provider, while the program makes them itself.

This package runs in the user's own environment, so it needs only the standard library of
Python 3.8. It patches each library when the program imports it, and imports none itself.
"""

from __future__ import annotations

import copy
import sys
from typing import Any

from . import children, clients, spans, terminal

PATCHES = {**children.PATCHES, **clients.PATCHES, **spans.PATCHES}
"""The function that patches each module, by the module's name."""


def install() -> None:
    children.restore_variables()
    terminal.report_output()
    for name in PATCHES.keys() & sys.modules.keys():
        _patch(sys.modules[name])
    sys.meta_path.insert(0, _PatchOnImport())


def _patch(module: Any) -> None:
    try:
        PATCHES[module.__name__](module)
    except AttributeError as error:
        print(f"turnscope: calls through {module.__name__} are not seen: {error}", file=sys.stderr)


class _PatchOnImport:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in PATCHES:
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec and spec.loader:
            spec.loader = loader = copy.copy(spec.loader)
            execute = loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                _patch(module)

            loader.exec_module = execute_and_patch
        return spec
