"""Imports an app's code, and picks the source that can run it."""

from types import ModuleType

from webui.base.errors import SettingsError
from webui.hosting.backend import AppBackend
from webui.patches.app_imports import AppModules


def load_backend(modules: AppModules) -> AppBackend:
    """Runs the user's code, which may take any time and raise anything."""
    return _backend_for(_exported_app(modules.import_agent()), modules.folder.name)


def _exported_app(module: ModuleType) -> object:
    app, root_agent = getattr(module, "app", None), getattr(module, "root_agent", None)
    # `app` is also a common name for other things, such as a web application.
    if root_agent is None or hasattr(app, "root_agent"):
        root_agent = app
    if root_agent is None:
        raise SettingsError(
            f"{module.__file__} defines neither `app` nor `root_agent`.",
            remedy="Give your agent that name: root_agent = LlmAgent(name=...).",
        )
    return root_agent


def _backend_for(app: object, folder_name: str) -> AppBackend:
    """The one place that knows which libraries an app may be built on."""
    if any(cls.__module__.startswith("google.adk.") for cls in type(app).__mro__):
        from .adk.backend import AdkBackend

        return AdkBackend(app, folder_name)

    from .native.backend import RuntimeBackend

    return RuntimeBackend(app, folder_name)
