"""What a workflow function gets as `ctx`."""

from typing import Any

from webui.log import EventActions
from webui.log.event_actions import Route

from ..context import Context, InvocationContext
from ..sessions import State


class _NodeState(State):
    def forget_changes(self) -> None:
        self._written, self._unsaved, self._lent = {}, {}, set()


class NodeContext(Context):
    state: _NodeState

    def __init__(
        self, ctx: InvocationContext, *, attempt_count: int, resume_inputs: dict[str, Any]
    ) -> None:
        super().__init__(ctx)
        self.state = _NodeState(ctx.session.state)
        self.node_path = ctx.node_path
        self.attempt_count = attempt_count
        self.resume_inputs = resume_inputs
        """The user's replies by interrupt id, for a node with `rerun_on_resume`."""
        self.output: Any = None
        self.route: Route | list[Route] | None = None
        """Setting these two is the same as returning an `Event` with them."""

    def take_actions(self) -> EventActions:
        """What has been asked for since the last event."""
        actions = self.collect_actions()
        self.actions = EventActions()
        self.state.forget_changes()
        return actions
