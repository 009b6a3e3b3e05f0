"""A workflow's nodes and edges: read from chains of tuples, and checked."""

from collections import Counter
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from webui.base.errors import WorkflowError
from webui.log.event_actions import Route

from ..nodes import BaseNode
from .function_node import node as as_node
from .node_context import NodeContext

START = BaseNode(name="__START__")
DEFAULT_ROUTE = "__DEFAULT__"
"""The route that is taken when no other matches."""


class JoinNode(BaseNode):
    """Waits for the nodes that lead to it, and outputs their outputs by name."""

    async def _run_impl(self, *, ctx: NodeContext, node_input: Any) -> AsyncGenerator[Any, None]:
        yield node_input


@dataclass(frozen=True, slots=True)
class Edge:
    from_node: BaseNode
    to_node: BaseNode
    route: Route | list[Route] | None = None
    """With none, the edge always fires."""

    @property
    def routes(self) -> list[Route]:
        return as_routes(self.route)


def as_routes(route: Route | list[Route] | None) -> list[Route]:
    if route is None:
        return []
    return route if isinstance(route, list) else [route]


class Graph:
    def __init__(self, chains: Iterable[Any]) -> None:
        self._nodes: dict[str, BaseNode] = {}
        self._function_nodes: dict[Any, BaseNode] = {}
        self.edges = [edge for chain in chains for edge in self._read(chain)]
        self._leaving: dict[str, list[Edge]] = {name: [] for name in self._nodes}
        for edge in self.edges:
            self._leaving[edge.from_node.name].append(edge)
        self._check_edges()
        self._check_shape()

    @property
    def nodes(self) -> list[BaseNode]:
        """START is among them."""
        return list(self._nodes.values())

    def next_nodes(self, name: str, routes: Sequence[Route]) -> list[BaseNode]:
        """The nodes that run after this one has finished with these routes."""
        edges = self._leaving[name]
        if not any(route in routes for edge in edges for route in edge.routes):
            routes = [DEFAULT_ROUTE]
        fired = (e for e in edges if e.route is None or any(each in routes for each in e.routes))
        return list({edge.to_node.name: edge.to_node for edge in fired}.values())

    def sources(self, name: str) -> list[str]:
        names = (edge.from_node.name for edge in self.edges if edge.to_node.name == name)
        return list(dict.fromkeys(names))

    def is_terminal(self, name: str) -> bool:
        return not self._leaving[name]

    def reachable_from(self, name: str) -> set[str]:
        reached, queue = {name}, [name]
        for each in queue:
            new = {edge.to_node.name for edge in self._leaving[each]} - reached
            reached |= new
            queue.extend(new)
        return reached

    def _read(self, chain: Any) -> Iterator[Edge]:
        if isinstance(chain, Edge):
            yield Edge(self._node(chain.from_node), self._node(chain.to_node), chain.route)
            return
        if not isinstance(chain, tuple) or len(chain) < 2 or isinstance(chain[0], dict):
            raise WorkflowError(
                f"{chain!r:.100} is not an edge.",
                remedy='Write a chain such as ("START", first, second), or an Edge.',
            )
        for before, after in pairwise(chain):
            if after == {} or (isinstance(before, dict) and isinstance(after, dict)):
                raise WorkflowError("A dict of routes must follow a node, and hold a route.")
            targets = after.items() if isinstance(after, dict) else [(None, after)]
            for source in self._group(before):
                for route, target in targets:
                    if route is not None and not isinstance(route, Route):
                        raise WorkflowError(f"The route {route!r} is not a str, int or bool.")
                    yield from (Edge(source, each, route) for each in self._group(target))

    def _group(self, element: Any) -> list[BaseNode]:
        if isinstance(element, dict):
            element = tuple(element.values())
        if isinstance(element, tuple):
            nodes = (node for each in element for node in self._group(each))
            return list({node.name: node for node in nodes}.values())
        return [self._node(element)]

    def _node(self, element: Any) -> BaseNode:
        if isinstance(element, BaseNode):
            node = element
        elif element == "START":
            node = START
        elif callable(element):
            node = self._function_nodes.setdefault(element, as_node(element))
        else:
            raise WorkflowError(
                f"{element!r:.100} cannot be a node.",
                remedy='Use "START", a function, an agent, a JoinNode or a Workflow.',
            )
        if self._nodes.setdefault(node.name, node) is not node:
            raise WorkflowError(
                f"Two different nodes are named {node.name}.",
                remedy='Use the same object twice, or rename one with node(..., name="...").',
            )
        return node

    def _check_edges(self) -> None:
        routes: dict[tuple[str, str], list[Route | None]] = {}
        for edge in self.edges:
            source, target = edge.from_node.name, edge.to_node.name
            if edge.to_node is START:
                raise WorkflowError(f"No edge may lead to START, but one does from {source}.")
            if edge.from_node is START and edge.route is not None:
                raise WorkflowError("START gives no route.", remedy="Route from a function.")
            routes.setdefault((source, target), []).extend(edge.routes or [None])
        for (source, target), taken in routes.items():
            if max(Counter(taken).values()) > 1 or (None in taken and len(taken) > 1):
                raise WorkflowError(f"The edge from {source} to {target} is given twice.")

    def _check_shape(self) -> None:
        if START.name not in self._nodes:
            raise WorkflowError("No edge leaves START.", remedy='Add ("START", first_node).')
        if unreachable := self._nodes.keys() - self.reachable_from(START.name):
            raise WorkflowError(f"No path leads from START to {', '.join(sorted(unreachable))}.")
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for edge in self.edges:
            if edge.route is None:
                sorter.add(edge.to_node.name, edge.from_node.name)
        try:
            sorter.prepare()
        except CycleError as cycle:
            raise WorkflowError(
                f"The cycle {' -> '.join(cycle.args[1])} would never end.",
                remedy="Give one of its edges a route.",
            ) from None
