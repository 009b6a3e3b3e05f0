"""The graph of a turn whose program declares no structure: only what its steps show."""

from operator import attrgetter

from webui.insights.steps import Step
from webui.ui.render.i18n import t

from .diagram import Arrow, Box, Diagram, Key
from .progress import State

_MOST_BOXES = 60
"""A larger graph cannot be read, and takes long to lay out."""


class RecordedDiagram(Diagram):
    """Steps of one name share a box. Box 0 is the turn, or the one agent that does all of it."""

    def __init__(self, turn: Step) -> None:
        super().__init__()
        self.states: dict[Key, State] = {}
        self.left_out: set[Key] = set()
        steps = sorted(turn.walk(), key=attrgetter("seq"))
        *_, top = (step for step in steps if step.is_whole_turn)
        is_agent = top is not turn or turn.has_work
        self._box(_box_of(top) if is_agent else Box(("", ""), t("graph.question"), "turn", ""))
        self._places = {self.boxes[0].key: 0}
        for step in steps:
            if not step.is_whole_turn:
                self._add_step(step)
        for step in steps:  # Tools get only the boxes that the steps have left.
            key = self.key_of(step)
            if (state := _state_of(step)) and (step is not turn or turn.has_work):
                self.states[key] = state
            agents = {child.tool for child in step.children}
            for tool in (each for each in step.tools if each not in agents):
                self._link([key], _tool_box(step, tool), is_dashed=True)
        self.arrows = [*dict.fromkeys(self.arrows)]

    def key_of(self, step: Step) -> Key:
        return self.boxes[0].key if step.is_whole_turn else (step.name, "")

    def _add_step(self, step: Step) -> None:
        box = _box_of(step)
        self._link([self.key_of(each) for each in step.fed_by], box, is_dashed=False)
        if step.parent and step.tool and step.tool != step.name:
            tool = _tool_box(step.parent, step.tool)
            self._link([self.key_of(step.parent)], tool, is_dashed=True)
            self._link([tool.key], box, is_dashed=True)
        elif step.parent and (step.call_id or not step.fed_by):
            self._link([self.key_of(step.parent)], box, is_dashed=True)

    def _link(self, sources: list[Key], box: Box, *, is_dashed: bool) -> None:
        for source in sources:
            is_new = box.key not in self._places
            if is_new and len(self.boxes) == _MOST_BOXES:
                self.left_out.add(box.key)
                return
            if is_new:
                self._places[box.key] = self._box(box)
            if source in self._places:
                places = self._places[source], self._places[box.key]
                self.arrows.append(Arrow(*places, is_dashed=is_dashed))


def _box_of(step: Step) -> Box:
    return Box((step.name, ""), step.title, "step", step.prompt or "")


def _tool_box(caller: Step, tool: str) -> Box:
    return Box((caller.name, tool), tool, "tool", "")


def _state_of(step: Step) -> State | None:
    """A step that ended with no answer may have been cut off, so it is not called finished."""
    if step.failure:
        return "failed"
    if step.answer:
        return "finished"
    return "running" if step.is_running else None
