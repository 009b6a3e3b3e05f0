"""A watched program's agents and tools, as far as its calls have shown them."""

from webui.hosting.app_info import AgentInfo, AppInfo, ToolInfo
from webui.hosting.project import Project
from webui.insights.requests import read_tools
from webui.log import Event

from .calls import Call
from .turn_queue import AGENT

WHY_UNABLE = (
    "A watched program runs its own code, and Turnscope sees only its calls to the model. "
    "Change the program, and run it again."
)

_SESSIONS, _ENTRIES = 5, 200
"""The names of tools are read from the last entries of the latest sessions."""


class Structure:
    def __init__(self, name: str) -> None:
        self._name = name
        self._tools: dict[str, dict[str, ToolInfo]] = {AGENT: {}}
        """The tools of each agent, by the agent's name."""
        self.info = self._describe()

    async def read(self, project: Project) -> None:
        store = project.store
        for session in (await store.infos(project.storage_name))[:_SESSIONS]:
            tail = await store.tail(session.key, _ENTRIES)
            calls = [e for e in tail if isinstance(e, Event) and e.turnscope.model_call]
            for event in {each.author: each for each in calls if each.author != "user"}.values():
                self._add_offered(event.author, await store.request(session.key, event.seq) or {})
            for event in calls:
                self.learn_from(event)
        self.info = self._describe()

    def learn(self, author: str, call: Call) -> bool:
        """Adds the request's agent and tools, and returns whether any of them is new."""
        known = self._tools.get(author)
        if known is not None and known.keys() >= set(call.asked.tool_names):
            return False
        self._add_offered(author, call.body)
        self.info = self._describe()
        return True

    def learn_from(self, event: Event) -> bool:
        """A loop in text offers no tools, so they show only in its calls."""
        new = [each.name for each in event.get_function_calls() if each.name not in self.info.tools]
        if new:
            known = self._tools.setdefault(event.author, {})
            known |= {name: known.get(name) or ToolInfo(name=name) for name in new}
            self.info = self._describe()
        return bool(new)

    def _add_offered(self, author: str, request: dict[str, object]) -> None:
        self._tools.setdefault(author, {}).update(
            {
                name: ToolInfo(name=name, description=str(tool.get("description") or ""))
                for tool in read_tools(request)
                if isinstance(name := tool.get("name"), str)
            }
        )

    def _describe(self) -> AppInfo:
        def agent(name: str, children: list[AgentInfo]) -> AgentInfo:
            tools = list(self._tools[name].values())
            return AgentInfo(
                name=name, kind="llm", class_name="Watched", tools=tools, children=children
            )

        return AppInfo(
            name=self._name,
            root=agent(AGENT, [agent(name, []) for name in self._tools if name != AGENT]),
            declares_structure=False,
            source="watch",
            why_unable=WHY_UNABLE,
        )
