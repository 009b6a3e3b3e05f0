"""ADK's path to `RequestInput`."""

from webui.log.request_input import RequestInput

__all__ = ["RequestInput"]
