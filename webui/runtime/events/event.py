"""ADK's path to `Event`."""

from webui.log.event import Event, NodeInfo

__all__ = ["Event", "NodeInfo"]
