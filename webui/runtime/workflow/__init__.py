"""Functions and agents, joined into a graph with routes, fan-outs and pauses."""

from webui.base.errors import NodeTimeoutError

from ..nodes import BaseNode
from ..retry_config import RetryConfig
from .function_node import FunctionNode, node
from .graph import DEFAULT_ROUTE, START, Edge, JoinNode
from .workflow import Workflow

__all__ = [
    "DEFAULT_ROUTE",
    "START",
    "BaseNode",
    "Edge",
    "FunctionNode",
    "JoinNode",
    "NodeTimeoutError",
    "RetryConfig",
    "Workflow",
    "node",
]
