"""The planner that leaves planning to the model."""

from webui.base.records import Options

from ..types import ThinkingConfig


class BuiltInPlanner(Options):
    thinking_config: ThinkingConfig
    """It takes the place of the one in the agent's `generate_content_config`."""
