"""Calls an app's plugins, and then an agent's own callbacks, in order."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from webui.base.concurrency import settle
from webui.base.errors import AgentError
from webui.log import Event, Notice, Observation, Outcome
from webui.log.notes import NodeStarted

from ..context import Context, InvocationContext
from ..models import BaseLlm, LlmResponse
from ..tools import BaseTool
from ..tools.annotations import raw_signature
from ..tools.results import storable
from ..types import Content
from .base_plugin import BasePlugin

Callbacks = Callable[..., Any] | list[Callable[..., Any]] | None
"""What an agent's `*_callback` field takes. Each may be sync or async."""

_RESULT_TYPES: dict[str, type] = {
    **dict.fromkeys(("on_user_message", "before_run", "before_agent", "after_agent"), Content),
    **dict.fromkeys(("before_model", "after_model", "on_model_error"), LlmResponse),
    "on_event": Event,
}


class PluginChain:
    def __init__(self, plugins: Sequence[BasePlugin]) -> None:
        names = [plugin.name for plugin in plugins]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"Two plugins are named {repeated[0]!r}. Give each its own name.")
        self.plugins = list(plugins)

    def listens_to(self, hook: str) -> bool:
        method = f"{hook}_callback"
        hooks = (getattr(plugin, method) for plugin in self.plugins)
        return any(getattr(h, "__func__", h) is not getattr(BasePlugin, method) for h in hooks)

    async def first(self, hook: str, **arguments: Any) -> Any:
        """The first result that is not None."""
        for plugin in self.plugins:
            if (result := await _call(plugin, hook, arguments)) is not None:
                return _checked(hook, result)
        return None

    async def notify(self, hook: str, **arguments: Any) -> None:
        for plugin in self.plugins:
            await _call(plugin, hook, arguments)

    async def report(self, hook: str, ctx: InvocationContext, **arguments: Any) -> None:
        """Tells of an error. A plugin that fails on it must not hide it."""
        for plugin in self.plugins:
            try:
                await _call(plugin, hook, arguments)
            except RuntimeError as error:
                await ctx.note(Notice(code="plugin_failed", message=storable(str(error))))

    def edit_instruction(self, context: Context, instruction: str) -> str:
        for plugin in reversed(self.plugins):
            instruction = plugin.edit_instruction(callback_context=context, instruction=instruction)
        return instruction

    def edit_description(self, context: Context, tool: str, description: str) -> str:
        for plugin in reversed(self.plugins):
            description = plugin.edit_description(
                callback_context=context, tool=tool, description=description
            )
        return description

    def edit_outcome(self, observation: Observation, outcome: Outcome) -> Outcome:
        for plugin in reversed(self.plugins):
            outcome = plugin.edit_outcome(observation=observation, outcome=outcome)
        return outcome

    def wrap_model(self, context: Context, llm: BaseLlm) -> BaseLlm:
        for plugin in reversed(self.plugins):
            llm = plugin.wrap_model(callback_context=context, llm=llm)
        return llm

    async def around_tool(
        self,
        tool: BaseTool,
        args: dict[str, Any],
        context: Context,
        run: Callable[[], Awaitable[Any]],
    ) -> Any:
        for plugin in reversed(self.plugins):
            hook = plugin.around_tool
            run = partial(hook, tool=tool, tool_args=args, tool_context=context, run=run)
        return await run()

    async def instead_of_refusal(
        self, tool: BaseTool, args: dict[str, Any], context: Context
    ) -> Any:
        for plugin in self.plugins:
            hook = plugin.instead_of_refusal
            if (result := await hook(tool=tool, tool_args=args, tool_context=context)) is not None:
                return result
        return None

    async def instead_of_node(self, node: NodeStarted, context: Context) -> list[Event] | None:
        for plugin in self.plugins:
            if (
                events := await plugin.instead_of_node(node=node, node_context=context)
            ) is not None:
                return events
        return None

    def await_late_result(
        self, tool: BaseTool, context: Context, result: Callable[[], Awaitable[Event]]
    ) -> bool:
        hooks = (plugin.await_late_result for plugin in self.plugins)
        return any(hook(tool=tool, tool_context=context, result=result) for hook in hooks)


async def _call(plugin: BasePlugin, hook: str, arguments: dict[str, Any]) -> Any:
    try:
        return await getattr(plugin, f"{hook}_callback")(**arguments)
    except Exception as error:
        message = f"The plugin {plugin.name!r} failed in {hook}_callback: {error}"
        raise RuntimeError(message) from error


async def first_result(hook: str, callbacks: Callbacks, **arguments: Any) -> Any:
    """Of an agent's own callbacks, the first result that is not None."""
    if callbacks is None:
        return None
    for callback in callbacks if isinstance(callbacks, list) else [callbacks]:
        # By name if it uses ADK's names, and otherwise in ADK's order.
        parameters = raw_signature(callback).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        by_name = takes_any or arguments.keys() <= parameters.keys()
        result = callback(**arguments) if by_name else callback(*arguments.values())
        if (result := await settle(result)) is not None:
            return _checked(hook, result)
    return None


def _checked(hook: str, result: Any) -> Any:
    expected = _RESULT_TYPES.get(hook, object)
    if result and not isinstance(result, expected):
        raise AgentError(
            f"{hook}_callback returned {result!r:.80}, which is no {expected.__name__}.",
            remedy="Return one, or None to change nothing.",
        )
    return result
