"""ADK's way to turn on a model's own reasoning. To plan in text, see `PlanAndSolveAgent`."""

from .built_in_planner import BuiltInPlanner

__all__ = ["BuiltInPlanner"]
