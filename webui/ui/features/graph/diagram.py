"""An app's structure as boxes and arrows, and the boxes that a log entry lights."""

from dataclasses import dataclass, field

from webui.hosting.app_info import AgentInfo
from webui.log import Entry, Event

_START_NAMES = ("START", "__START__")

Key = tuple[str, str]
"""(name, "") for an agent or a node; (its agent's name, name) for a tool."""


@dataclass(frozen=True, slots=True)
class Box:
    key: Key
    name: str
    kind: str
    description: str


@dataclass(frozen=True, slots=True)
class Arrow:
    source: int
    target: int
    label: str | None = None
    is_dashed: bool = False
    """A dashed arrow leads to a tool, or to a step that its source holds."""


@dataclass(slots=True)
class Diagram:
    """The root is box 0. A workflow's own box stands for its START."""

    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)

    def add(self, node: AgentInfo) -> int:
        here = self._box(Box((node.name, ""), node.name, node.kind, node.description))
        children = {
            child.name: self.add(child) for child in node.children if child.name not in _START_NAMES
        }
        if node.edges:
            places = children | dict.fromkeys(_START_NAMES, here)
            self.arrows += [Arrow(places[e.source], places[e.target], e.route) for e in node.edges]
        else:
            in_order = node.kind in ("sequential", "loop")
            for number, child in enumerate(children.values(), 1):
                self.arrows.append(Arrow(here, child, str(number) if in_order else None))
        for tool in node.tools:
            box = Box((node.name, tool.name), tool.name, "tool", tool.description)
            target = self.add(tool.agent) if tool.agent else self._box(box)
            self.arrows.append(Arrow(here, target, is_dashed=not tool.agent))
        return here

    def _box(self, box: Box) -> int:
        self.boxes.append(box)
        return len(self.boxes) - 1


def active_keys(entry: Entry) -> set[Key]:
    """Who made the entry and the tools that it names; at a checkpoint, the nodes that are due."""
    if not isinstance(entry, Event):
        return {(entry.author, "")}
    runs = (entry.actions.agent_state or {}).get("due") if entry.node_info.path else None
    if not isinstance(runs, list) or not runs:
        runs = [entry.node_info.path.rpartition("/")[2]]
    names = {str(run).partition("@")[0] for run in runs}
    # A function's events carry its workflow's name, and that is not who is at work.
    if f"/{entry.author}@" not in f"/{entry.node_info.path}":
        names.add(entry.author)
    tools = [each.name for each in entry.get_function_calls()]
    tools += [each.name for each in entry.get_function_responses()]
    return {(name, "") for name in names} | {(entry.author, tool) for tool in tools}
