"""The agent library, with the names and module paths of `google.adk` and `google.genai`."""

from webui.log import Event

from . import types
from .agents import Agent
from .context import Context
from .runners import Runner
from .workflow import Workflow

__all__ = ["Agent", "Context", "Event", "Runner", "Workflow", "types"]
