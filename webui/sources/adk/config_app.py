"""Opens a `root_agent.yaml` with ADK's own loader."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from google.adk.agents import config_agent_utils
from google.adk.workflow import BaseNode
from yaml import YAMLError

from webui.base.errors import SettingsError
from webui.hosting.discovery import CONFIG_FILE
from webui.patches.app_imports import AppModules

_loading = threading.Lock()
"""Two apps may have modules of the same name."""


def load_config(modules: AppModules) -> BaseNode:
    path = modules.folder / CONFIG_FILE
    for pattern in ("*.yaml", "*.yml", "[!.]*/*.yaml"):  # It may name its sub-agents' files.
        for each in modules.folder.glob(pattern):
            if each.parent.name != "evals":
                modules.on_read(each)
    with _loading, _public_names(modules) as names:
        try:
            return config_agent_utils.from_config(str(path))
        except (ValueError, YAMLError, OSError, ImportError, AttributeError) as error:
            if names.failure:  # The user's own line says more than ADK's "invalid name".
                raise names.failure from None
            raise SettingsError(
                f"ADK cannot load {path}: {error}",
                remedy="Correct the file. It is loaded again when it is saved.",
            ) from error


class _PublicNames(Loader):
    """Lets ADK import `my_app.tools`, which is loaded under a private name."""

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
def _public_names(modules: AppModules) -> Iterator[_PublicNames]:
    """Only for this thread, and only while the file is read."""
    names = _PublicNames(modules)
    sys.meta_path.insert(0, names)
    try:
        yield names
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not names]
        for name in names.lent:
            del sys.modules[name]
