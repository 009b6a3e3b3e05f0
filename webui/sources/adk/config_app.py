"""Opens a `root_agent.yaml` with ADK's own loader."""

from google.adk.agents import config_agent_utils
from google.adk.workflow import BaseNode
from yaml import YAMLError

from webui.base.errors import SettingsError
from webui.hosting.discovery import CONFIG_FILE
from webui.patches.app_imports import AppModules
from webui.patches.public_names import public_names


def load_config(modules: AppModules) -> BaseNode:
    path = modules.folder / CONFIG_FILE
    for pattern in ("*.yaml", "*.yml", "[!.]*/*.yaml"):  # It may name its sub-agents' files.
        for each in modules.folder.glob(pattern):
            if each.parent.name != "evals":
                modules.on_read(each)
    with public_names(modules) as names:
        try:
            return config_agent_utils.from_config(str(path))
        except (ValueError, YAMLError, OSError, ImportError, AttributeError) as error:
            if names.failure:  # The user's own line says more than ADK's "invalid name".
                raise names.failure from None
            raise SettingsError(
                f"ADK cannot load {path}: {error}",
                remedy="Correct the file. It is loaded again when it is saved.",
            ) from error
