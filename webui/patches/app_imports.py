"""Imports an app's code under a private package name.

So two apps may have modules of the same name, and a reload starts afresh while a running turn
keeps the old modules. `sys.path` is left alone.
"""

import builtins
import importlib
import itertools
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .finders import add_finder, remove_finder

_numbers = itertools.count(1)

_INSTALLED = list(sys.path)
"""This is the import path before any app has run, since an app may add its own folder to it."""


class AppModules:
    """One import of one app. It is also the `sys.meta_path` finder of its own modules."""

    def __init__(
        self,
        folder: Path,
        on_read: Callable[[Path], None],
        around_libraries: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self.folder = folder
        self._root = f"_turnscope_app_{next(_numbers)}"
        """This package stands for the app's parent folder, so that `from ..x import y` works."""
        self._package = f"{self._root}.{folder.name.replace('.', '_')}"
        self._private_names: dict[str, str | None] = {}
        self.on_read = on_read
        self.stand_ins: dict[str, str] = {}
        """The module that `from NAME import ...` reads in place of each of these."""
        self._around_libraries = around_libraries
        self.builtins = {**vars(builtins), "__import__": self._import}

    def import_agent(self) -> ModuleType:
        add_finder(self)
        return importlib.import_module(f"{self._package}.agent")

    def owns(self, name: str) -> bool:
        """Whether `import name` in the app's code would find a module of the app's."""
        return self._private_name(name.partition(".")[0]) is not None

    def import_own(self, name: str) -> ModuleType:
        add_finder(self)
        return self._import(name, fromlist=["__name__"])

    def discard(self) -> None:
        remove_finder(self)
        for name in list(sys.modules):
            if name.partition(".")[0] == self._root:
                del sys.modules[name]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != self._root:
            return None
        if name == self._root:
            return _package_spec(name, self.folder.parent)
        if name == self._package:
            init = self.folder / "__init__.py"
            spec = _package_spec(name, self.folder)
            if init.is_file():
                spec.loader, spec.origin = _Loader(name, str(init), self), str(init)
                spec.has_location = True
            return spec
        found = PathFinder.find_spec(name, path)
        if found and isinstance(found.loader, SourceFileLoader):
            found.loader = _Loader(name, found.loader.path, self)
        return found

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """The app's `import` statement: `import tools` finds the app's own `tools.py`."""
        if level == 0 and fromlist:
            name = self.stand_ins.get(name, name)
        top, dot, rest = name.partition(".")
        if level:
            return builtins.__import__(name, globals, locals, fromlist, level)
        if top not in self._private_names:
            self._private_names[top] = self._private_name(top)
        if (private := self._private_names[top]) is None:
            with self._around_libraries():
                return builtins.__import__(name, globals, locals, fromlist)
        module = builtins.__import__(private + dot + rest, globals, locals, fromlist)
        return module if fromlist else sys.modules[private]

    def _private_name(self, name: str) -> str | None:
        """Installed packages win: an app named `mcp`, or its `types.py`, hides nothing."""
        if name in sys.stdlib_module_names or name == "__main__":
            return None
        places = [(self.folder, self._package), (self.folder.parent, self._root)]
        for folder, package in places:
            local = PathFinder.find_spec(name, [str(folder)])
            if local is None:
                continue
            installed = PathFinder.find_spec(name, _INSTALLED)
            # The working directory may be on sys.path, which makes the app itself look installed.
            if installed is None or self._holds(installed):
                return f"{package}.{name}"
        return None

    def _holds(self, spec: ModuleSpec) -> bool:
        locations = spec.submodule_search_locations or [spec.origin or ""]
        return any(self.folder in (Path(each), Path(each).parent) for each in locations)


def _package_spec(name: str, folder: Path) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    return spec


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, modules: AppModules) -> None:
        super().__init__(name, path)
        self._modules = modules

    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode is dated to the second, so it would hide a quick edit.
        self._modules.on_read(Path(self.path))
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._modules.builtins
        super().exec_module(module)
