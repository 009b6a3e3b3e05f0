"""ADK's path to `ToolConfirmation`."""

from webui.log import ToolConfirmation

__all__ = ["ToolConfirmation"]
