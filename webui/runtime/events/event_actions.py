"""ADK's path to `EventActions`."""

from webui.log.event_actions import EventActions, EventCompaction, ToolConfirmation

__all__ = ["EventActions", "EventCompaction", "ToolConfirmation"]
