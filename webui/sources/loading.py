"""Imports an app's code, and picks the source that can run it."""

from importlib.util import find_spec
from types import ModuleType

from webui.base.errors import SettingsError
from webui.hosting.backend import AppBackend
from webui.hosting.discovery import AGENT_FILE, CONFIG_FILE
from webui.patches.app_imports import AppModules


def load_backend(modules: AppModules) -> AppBackend:
    """Runs the user's code, which may take any time and raise anything."""
    if find_spec("litellm") is None:
        modules.stand_ins["google.adk.models.lite_llm"] = f"{__package__}.adk.lite_llm"
    folder = modules.folder
    has_config = (folder / CONFIG_FILE).is_file()
    app = None
    if (folder / AGENT_FILE).is_file() or not has_config:
        app = _exported_app(modules.import_agent())
    if app is None and not has_config:
        raise SettingsError(
            f"{folder / AGENT_FILE} defines neither `app` nor `root_agent`.",
            remedy="Give your agent that name: root_agent = LlmAgent(name=...).",
        )
    return _backend_for(_configured_app(modules) if app is None else app, folder.name)


def _exported_app(module: ModuleType) -> object:
    app, root_agent = getattr(module, "app", None), getattr(module, "root_agent", None)
    # `app` is also a common name for other things, such as a web application.
    return app if root_agent is None or hasattr(app, "root_agent") else root_agent


def _configured_app(modules: AppModules) -> object:
    if not (find_spec("google") and find_spec("google.adk")):
        raise SettingsError(
            f"{modules.folder / CONFIG_FILE} is read by google-adk, which is not installed.",
            remedy="Run `pip install google-adk` in Turnscope's environment.",
        )
    from .adk.config_app import load_config

    return load_config(modules)


def _backend_for(app: object, folder_name: str) -> AppBackend:
    """The one place that knows which libraries an app may be built on."""
    if any(cls.__module__.startswith("google.adk.") for cls in type(app).__mro__):
        from .adk.backend import AdkBackend

        return AdkBackend(app, folder_name)

    from .native.backend import RuntimeBackend

    return RuntimeBackend(app, folder_name)
