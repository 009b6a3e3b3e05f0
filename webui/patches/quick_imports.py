"""Spares a server the import of two libraries that it never uses: about 0.2 s and 16 MB.

The stand-ins leave `sys.modules` before any app is loaded, so an app imports the real libraries.
"""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

_CLIENT_LIBRARIES = ("aiohttp", "requests")
"""The page's socket library imports these for its client side, which a server never uses."""


class _StandIn(ModuleType):
    """A stand-in imports the real module when one of its names is first needed."""

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(importlib.import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


@contextmanager
def quick_imports() -> Iterator[None]:
    stand_ins = [_StandIn(name) for name in _CLIENT_LIBRARIES]
    for stand_in in stand_ins:
        sys.modules.setdefault(stand_in.__name__, stand_in)
    try:
        yield
    finally:
        for stand_in in stand_ins:
            stand_in.withdraw()
