"""ADK's path to `LlmResponse`."""

from webui.log.response import LlmResponse

__all__ = ["LlmResponse"]
