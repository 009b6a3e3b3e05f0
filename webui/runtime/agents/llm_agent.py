"""The agent that asks a model and runs its tools."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, Literal

from pydantic import Field, PrivateAttr, field_validator

from webui.base.errors import SettingsError
from webui.log import Event

from ..context import Context, InvocationContext
from ..models import BaseLlm, OpenAILlm
from ..nodes import BaseNode
from ..planners import BuiltInPlanner
from ..plugins.chain import Callbacks
from ..tools import AgentTool, BaseTool, BaseToolset, FunctionTool, exit_loop, transfer_to_agent
from ..tools.control import SetModelResponseTool, TransferTool
from ..tools.opening import open_toolset
from ..types import Content, GenerateContentConfig
from .base_agent import BaseAgent
from .loop import AgentRun
from .loop.output import apply_output
from .prompt.settled import SettledHistory

ToolLike = BaseTool | BaseToolset | Callable[..., Any]
Instruction = str | Callable[[Context], str | Awaitable[str]]


class LlmAgent(BaseAgent):
    model: str | BaseLlm = ""
    """Empty for the nearest ancestor's model, or else the configured one."""
    instruction: Instruction = ""
    """In a string, `{key}`, `{key?}` and `{artifact.name}` are filled in at every call."""
    global_instruction: Instruction = ""
    """On the root: an instruction that comes first for every agent of the tree."""
    static_instruction: str | Content | None = None
    """Literal system text. With it, `instruction` moves to the prompt's end, sparing the cache."""
    tools: list[ToolLike] = Field(default_factory=list)
    generate_content_config: GenerateContentConfig | None = None
    planner: BuiltInPlanner | None = None
    include_contents: Literal["default", "none"] = "default"
    """With "none", the model sees only the current turn."""
    output_key: str | None = None
    """The state key under which the answer is stored."""
    disallow_transfer_to_parent: bool = False
    disallow_transfer_to_peers: bool = False
    explain_markers: bool = True
    """Tells the model what `[TOOL_ERROR]` and `[TOOL_EMPTY]` mean, and not to invent."""

    before_model_callback: Callbacks = None
    after_model_callback: Callbacks = None
    on_model_error_callback: Callbacks = None
    before_tool_callback: Callbacks = None
    after_tool_callback: Callbacks = None
    on_tool_error_callback: Callbacks = None

    _function_tools: dict[int, FunctionTool] = PrivateAttr(default_factory=dict)
    _history: SettledHistory = PrivateAttr(default_factory=SettledHistory)

    @field_validator("tools", mode="before")
    @classmethod
    def _check_tools(cls, tools: Any) -> Any:
        if isinstance(tools, dict):
            raise ValueError("Give the tools as a list of functions: list(tools.values()).")
        for tool in tools if isinstance(tools, list) else ():
            if isinstance(tool, BaseNode):
                raise ValueError(f"{tool.name} is no tool yet. Wrap it: AgentTool({tool.name}).")
            if not (isinstance(tool, BaseTool | BaseToolset) or callable(tool)):
                raise ValueError(f"{tool!r:.80} is no tool. Give a function, or a tool of webui.")
        return tools

    @field_validator("input_schema", "output_schema")
    @classmethod
    def _check_schema(cls, schema: Any) -> Any:
        if isinstance(schema, dict):
            raise ValueError("Give a type, such as a pydantic model, and not a dict.")
        return schema

    @field_validator("generate_content_config")
    @classmethod
    def _check_config(cls, config: GenerateContentConfig | None) -> GenerateContentConfig | None:
        proper = {
            "tools": "tools",
            "system_instruction": "instruction",
            "response_schema": "output_schema",
        }
        for name, field in proper.items():
            if getattr(config, name, None):
                raise ValueError(f"Set the agent's {field}, not generate_content_config.{name}.")
        return config

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        for tool in self.tools:
            self._wrap(tool)  # So that a faulty signature shows when the app loads.

    @property
    def canonical_model(self) -> BaseLlm:
        agent: BaseAgent | None = self
        while agent is not None:
            if isinstance(agent, LlmAgent) and (model := agent.model):
                return OpenAILlm(model=model) if isinstance(model, str) else model
            agent = agent.parent_agent
        return OpenAILlm(model="")

    async def canonical_tools(self, ctx: Context | None = None) -> list[BaseTool]:
        """The tools that the agent was given, with its toolsets opened."""
        tools: list[BaseTool] = []
        for each in map(self._wrap, self.tools):
            if isinstance(each, BaseToolset):
                tools += await (open_toolset(each, ctx) if ctx else each.get_tools())
            else:
                tools.append(each)
        return tools

    async def tools_by_name(self, ctx: Context | None = None) -> dict[str, BaseTool]:
        """All that the model may call, control tools included."""
        tools = await self.canonical_tools(ctx)
        if targets := self.transfer_targets():
            tools = [each for each in tools if getattr(each, "func", None) is not transfer_to_agent]
            tools.append(TransferTool([agent.name for agent in targets]))
        if tools and self.output_schema is not None:
            tools.append(SetModelResponseTool(self.output_schema))
        by_name: dict[str, BaseTool] = {}
        for tool in tools:
            if by_name.setdefault(tool.name, tool) is not tool:
                raise SettingsError(
                    f"{self.name} has two tools named {tool.name}.", remedy="Rename one of them."
                )
        return by_name

    def transfer_targets(self) -> list[BaseAgent]:
        targets = list(self.sub_agents)
        if isinstance(parent := self.parent_agent, LlmAgent):
            if not self.disallow_transfer_to_parent:
                targets.append(parent)
            if not self.disallow_transfer_to_peers:
                targets += [peer for peer in parent.sub_agents if peer is not self]
        return targets

    def children(self) -> list[BaseNode]:
        return [*self.sub_agents, *(t.agent for t in self.tools if isinstance(t, AgentTool))]

    def _wrap(self, tool: ToolLike) -> BaseTool | BaseToolset:
        if isinstance(tool, BaseTool | BaseToolset):
            return tool
        if id(tool) not in self._function_tools:
            wrapped = self._function_tools[id(tool)] = FunctionTool(tool)
            wrapped.is_control = tool is exit_loop or tool is transfer_to_agent
        return self._function_tools[id(tool)]

    async def _take_as_answer(self, event: Event, ctx: InvocationContext) -> None:
        if self.output_key:
            await apply_output(self, ctx, event)

    def _new_run(self, ctx: InvocationContext) -> AgentRun:
        return AgentRun(self, ctx)

    async def _run_async_impl(self, ctx: InvocationContext) -> AsyncGenerator[Event, None]:
        run = self._new_run(ctx)
        async with aclosing(run.run()) as events:
            async for event in events:
                yield event
        if run.events and run.events[-1].actions.transfer_to_agent:
            async with aclosing(self._transfer(run.events[-1], ctx)) as events:
                async for event in events:
                    yield event


Agent = LlmAgent
