"""A Python function as a node."""

import inspect
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any, overload

from pydantic import model_validator

from webui.base.concurrency import run_in_thread, settle
from webui.base.errors import WorkflowError
from webui.log import Event
from webui.log.nodes import digest_of_inputs

from ..context import InvocationContext
from ..nodes import BaseNode
from ..tools.annotations import Unresolved, docstring_of, is_context, name_of, read_signature
from .node_context import NodeContext
from .node_run import run_as_root
from .schemas import conform

_EXHAUSTED = object()


class FunctionNode(BaseNode):
    """The function may be sync or async, and may yield. A sync one runs in a thread."""

    func: Callable[..., Any]

    @model_validator(mode="before")
    @classmethod
    def _describe(cls, data: dict[str, Any]) -> dict[str, Any]:
        if not callable(func := data.get("func")):
            return data
        return {"name": name_of(func).strip("<>"), "description": docstring_of(func), **data}

    def run_async(self, parent_context: InvocationContext) -> AsyncGenerator[Event, None]:
        return run_as_root(self, parent_context)

    async def _run_impl(self, *, ctx: NodeContext, node_input: Any) -> AsyncGenerator[Any, None]:
        call = partial(self.func, **self._arguments(ctx, node_input))
        is_async = inspect.iscoroutinefunction(self.func)
        result = await settle(call() if is_async else await run_in_thread(call))
        if inspect.isasyncgen(result):
            async with aclosing(result):
                async for item in result:
                    yield item
        elif inspect.isgenerator(result):
            while (
                item := await run_in_thread(partial(next, result, _EXHAUSTED))
            ) is not _EXHAUSTED:
                yield item
        else:
            yield result

    def digest_inputs(self, ctx: NodeContext, node_input: Any) -> str:
        """A function that takes the context may read from it whatever the last node has changed."""
        parameters = read_signature(self.func).parameters
        sees_input = any(
            name in ("ctx", "node_input") or is_context(each.annotation)
            for name, each in parameters.items()
        )
        state = {name: ctx.state[name] for name in parameters if name in ctx.state}
        return digest_of_inputs(node_input if sees_input else None, state, ctx.resume_inputs)

    def _arguments(self, ctx: NodeContext, node_input: Any) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        for name, parameter in read_signature(self.func).parameters.items():
            kind = parameter.annotation
            if kind is parameter.empty or isinstance(kind, Unresolved):
                kind = None
            what = f"The parameter {name} of {self.name}"
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if name == "ctx" or is_context(parameter.annotation):
                arguments[name] = ctx
            elif name == "node_input":
                arguments[name] = conform(node_input, kind, what)
            elif name in ctx.state:
                arguments[name] = conform(ctx.state[name], kind, what)
            elif parameter.default is parameter.empty:
                raise WorkflowError(
                    f"{what} is not in the session's state.",
                    remedy="Set it earlier, give it a default, or name it node_input.",
                )
        return arguments


NodeLike = BaseNode | Callable[..., Any]


@overload
def node(node_like: NodeLike, **options: Any) -> BaseNode: ...
@overload
def node(**options: Any) -> Callable[[NodeLike], BaseNode]: ...
def node(node_like: NodeLike | None = None, **options: Any) -> Any:
    """Makes a function a node, or copies a node, with options such as `name` and `timeout`."""
    if node_like is None:
        return partial(node, **options)
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(node_like, BaseNode):
        checked = BaseNode(**{"name": node_like.name, **options})
        return node_like.model_copy(update={name: getattr(checked, name) for name in options})
    return FunctionNode(func=node_like, **options)
