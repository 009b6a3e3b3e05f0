"""Lets ADK's YAML loader import `my_app.tools`, which `app_imports` gives a private name."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from .app_imports import AppModules
from .finders import add_finder, remove_finder

_one_at_a_time = threading.Lock()
"""Two apps may have modules of the same name."""


class PublicNames(Loader):
    """The finder and loader. `failure` is what the app's own module raised, if one did."""

    def __init__(self, modules: AppModules) -> None:
        self._modules = modules
        self._thread = threading.get_ident()
        self.lent: list[str] = []
        self.failure: Exception | None = None

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_ours = threading.get_ident() == self._thread and self._modules.owns(name)
        return ModuleSpec(name, self) if is_ours else None

    def exec_module(self, module: ModuleType) -> None:
        try:
            sys.modules[module.__name__] = self._modules.import_own(module.__name__)
        except Exception as error:
            is_absent = isinstance(error, ModuleNotFoundError) and (error.name or "").endswith(
                module.__name__
            )
            if is_absent:
                raise ModuleNotFoundError(f"No module named {module.__name__!r}") from None
            self.failure = error
            raise
        self.lent.append(module.__name__)


@contextmanager
def public_names(modules: AppModules) -> Iterator[PublicNames]:
    """Makes the app's modules importable by their usual names, in this thread and this block."""
    names = PublicNames(modules)
    with _one_at_a_time:
        add_finder(names)
        try:
            yield names
        finally:
            remove_finder(names)
            for name in names.lent:
                del sys.modules[name]
