"""Tools: functions, agents and services that a model can call."""

from .agent_tool import AgentTool
from .arithmetic import calculator
from .base_tool import BaseTool
from .base_toolset import BaseToolset
from .document_search import local_search
from .example_tool import ExampleTool
from .exit_loop_tool import exit_loop
from .function_tool import FunctionTool
from .google_search_tool import google_search
from .load_memory_tool import load_memory
from .long_running_tool import LongRunningFunctionTool
from .mcp_tool import MCPToolset, McpToolset
from .preload_memory_tool import preload_memory_tool as preload_memory
from .tool_context import ToolContext
from .transfer_to_agent_tool import transfer_to_agent
from .web_search import search

__all__ = [
    "AgentTool",
    "BaseTool",
    "BaseToolset",
    "ExampleTool",
    "FunctionTool",
    "LongRunningFunctionTool",
    "MCPToolset",
    "McpToolset",
    "ToolContext",
    "calculator",
    "exit_loop",
    "google_search",
    "load_memory",
    "local_search",
    "preload_memory",
    "search",
    "transfer_to_agent",
]
