"""The MCP server, through which a coding assistant reads sessions and runs an agent."""

from .server import build_server
from .workspace import Workspace

__all__ = ["Workspace", "build_server"]
