"""Which nodes are due. Told of the same finishes in the same order, it comes to the same state."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from webui.base.errors import LoopError, WorkflowError
from webui.log.event_actions import Route

from ..nodes import BaseNode
from .graph import START, Graph, JoinNode

MAX_RUNS_OF_A_NODE = 10_000
"""Far more rounds than a real cycle needs; one that never ends stops before it fills the disk."""


@dataclass(frozen=True, slots=True)
class NodeVisit:
    """One time that a node is due. A cycle visits a node many times."""

    id: str
    """The node's name and how often it has been due, such as `fetch@2`."""
    node: BaseNode
    input: Any
    missing: list[str] = field(default_factory=list)
    """For a join: the nodes that it goes on without, because no route led to them."""


class Schedule:
    def __init__(self, graph: Graph, first_input: Any) -> None:
        self.due: dict[str, NodeVisit] = {}
        self._graph = graph
        self._counts: Counter[str] = Counter()
        self._arrived: dict[str, tuple[BaseNode, dict[str, Any]]] = {}
        self._final_outputs: dict[str, Any] = {}
        self._pass_on(START.name, first_input, [])

    def finish(self, run_id: str, output: Any, routes: list[Route]) -> list[NodeVisit]:
        """Returns the runs that this makes due."""
        name = self.due.pop(run_id).node.name
        if output is not None and self._graph.is_terminal(name):
            self._final_outputs[name] = output
        runs = self._pass_on(name, output, routes)
        if not self.due and self._arrived:
            runs.append(self._join(self._earliest_join()))
        return runs

    def output(self) -> Any:
        if len(self._final_outputs) > 1:
            raise WorkflowError(
                f"There is one output, but {' and '.join(self._final_outputs)} each gave one.",
                remedy="Lead them into a JoinNode.",
            )
        return next(iter(self._final_outputs.values()), None)

    def _pass_on(self, source: str, output: Any, routes: list[Route]) -> list[NodeVisit]:
        runs = []
        for node in self._graph.next_nodes(source, routes):
            if isinstance(node, JoinNode):
                _, outputs = self._arrived.setdefault(node.name, (node, {}))
                outputs[source] = output
                if len(outputs) == len(self._graph.sources(node.name)):
                    runs.append(self._join(node.name))
            else:
                runs.append(self._start(node, output, []))
        return runs

    def _earliest_join(self) -> str:
        """Of the joins that are left waiting, the one that may yet feed the most others."""
        waiting = self._arrived.keys()
        return max(waiting, key=lambda name: len(waiting & self._graph.reachable_from(name)))

    def _join(self, name: str) -> NodeVisit:
        node, outputs = self._arrived.pop(name)
        sources = self._graph.sources(name)
        in_order = {each: outputs[each] for each in sources if each in outputs}
        return self._start(node, in_order, [each for each in sources if each not in outputs])

    def _start(self, node: BaseNode, node_input: Any, missing: list[str]) -> NodeVisit:
        self._counts[node.name] += 1
        if self._counts[node.name] > MAX_RUNS_OF_A_NODE:
            raise LoopError(
                f"The node {node.name} has run {MAX_RUNS_OF_A_NODE:,} times.",
                remedy="Check the route that should end its cycle.",
            )
        run = NodeVisit(f"{node.name}@{self._counts[node.name]}", node, node_input, missing)
        self.due[run.id] = run
        return run
