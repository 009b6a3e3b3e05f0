"""A span, and what its attributes mean in the GenAI conventions and in OpenInference.

Each lookup lists the current name first, and then those of earlier versions of the conventions,
which OpenLLMetry (`traceloop.`) and Vercel's AI SDK (`ai.`) extend.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from webui.dialects import Message
from webui.dialects.json_values import Json, as_object, as_text, objects
from webui.log import Failure
from webui.log.content import GenerateContentResponseUsageMetadata

from .messages import messages_in, read_message
from .values import first_of, lists_in, parsed, result_in, words_in

Kind = Literal["model", "tool", "agent", "chain", "other"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool", "retrieval", "retriever"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    **dict.fromkeys(("invoke_workflow", "workflow", "chain", "task", "execute_task"), "chain"),
    **dict.fromkeys(("embeddings", "embedding", "reranker", "rerank", "create_agent"), "other"),
    **dict.fromkeys(("dogenerate", "dostream"), "model"),
    **dict.fromkeys(("generatetext", "streamtext", "generateobject", "streamobject"), "agent"),
    "toolcall": "tool",
}
_KIND_ATTRIBUTES = (
    *("openinference.span.kind", "gen_ai.operation.name"),
    *("llm.request.type", "traceloop.span.kind", "ai.operationId"),
)
_MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}
_DETAILS_EVENT = "gen_ai.client.inference.operation.details"
_METHOD = re.compile(r"(_[0-9a-f-]{36})?\.(a?run|a?call|__call__|a?forward|kickoff|workflow)\Z")
"""Some libraries name a span after an object, its id and the method that was called."""
_LONGEST_TRACE_SECONDS = 366 * 86_400


@dataclass(eq=False)
class Span:
    id: str
    name: str
    start: float
    end: float
    attributes: Json
    events: list[Json]
    """The span's own events, and the log records that name it, in order of time."""
    error: str | None
    """The message of its status, if that is an error. The message may be blank."""
    has_dropped: bool
    """Whether the SDK left out attributes or events, because there were too many."""
    parent: "Span | None" = None
    children: list["Span"] = field(default_factory=list)
    kind: Kind = field(init=False)

    def __post_init__(self) -> None:
        self.events.sort(key=lambda event: event["time"])
        for event in self.events:
            if event["name"] == _DETAILS_EVENT:
                self.attributes = (
                    event["attributes"] | as_object(event.get("body")) | self.attributes
                )
        named = map(self.attributes.get, _KIND_ATTRIBUTES)
        words = (as_text(each).rpartition(".")[2].lower() for each in named if each)
        self.kind = next((_KINDS[each] for each in words if each in _KINDS), self._unnamed_kind())

    @classmethod
    def of(cls, record: Json, logs: list[Json]) -> "Span":
        start = (record["start"] or record["end"]) / 1e9
        end = min(max(record["end"] / 1e9, start), start + _LONGEST_TRACE_SECONDS)
        return cls(
            *(record["id"], record["name"], start, end, record["attributes"]),
            *(record["events"] + logs, record["error"], record["dropped"] > 0),
        )

    def _unnamed_kind(self) -> Kind:
        has_no_operation = "gen_ai.operation.name" not in self.attributes
        return (
            "model" if has_no_operation and "gen_ai.request.model" in self.attributes else "other"
        )

    def take_missing(self, outer: "Span") -> None:
        """Takes what it lacks from another span of the same model call."""
        self.prompt, self.reply = self.prompt or outer.prompt, self.reply or outer.reply
        self.usage = self.usage or outer.usage

    def get(self, *names: str) -> Any:
        return first_of(self.attributes, *names)

    def text(self, *names: str) -> str:
        return as_text(self.get(*names))

    def ancestors(self) -> Iterator["Span"]:
        span = self.parent
        while span:
            yield span
            span = span.parent

    def walk(self) -> Iterator["Span"]:
        """Yields the span and all below it, each parent before its children."""
        waiting = [self]
        while waiting:
            yield (span := waiting.pop())
            waiting += reversed(span.children)

    @property
    def conversation_id(self) -> str:
        return self.text(
            *("gen_ai.conversation.id", "session.id", "gen_ai.session.id"),
            *("traceloop.association.properties.session_id", "ai.telemetry.metadata.sessionId"),
            "traceloop.association.properties.thread_id",
        )

    @cached_property
    def title(self) -> str:
        """The name of its tool, agent or step."""
        if self.kind == "tool":
            named = self.text("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
        elif self.kind == "agent":
            named = self.text("gen_ai.agent.name", "agent.name", "graph.node.id")
        else:
            named = self.text("gen_ai.workflow.name") if self.name.startswith("invoke_") else ""
        name = self.name.removeprefix(self.text("gen_ai.operation.name") + " ")
        name = _METHOD.sub("", name)
        named = named or self.text("traceloop.entity.name", "ai.telemetry.functionId") or name
        return " ".join(named.split())[:80] or self.kind

    @cached_property
    def failure(self) -> Failure | None:
        if self.error is None and not self.get("error.type"):
            return None
        raised: Json = next(
            (e["attributes"] for e in self.events if e["name"].endswith("exception")), {}
        )
        kind = as_text(raised.get("exception.type")) or self.text("error.type") or "Error"
        said, has_traceback, rest = (self.error or "").partition("Traceback (most recent call")
        return Failure(
            error_type=kind.rpartition(".")[2],
            message=as_text(raised.get("exception.message")) or said or f"{self.title} failed.",
            traceback=as_text(raised.get("exception.stacktrace")) or has_traceback + rest or None,
        )

    # What a tool, an agent or a chain was given, and what it gave

    @property
    def call_id(self) -> str:
        return self.text("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")

    @cached_property
    def input(self) -> Any:
        value = self.get(
            *("gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "input.value"),
            *("traceloop.entity.input", "ai.toolCall.args", "ai.prompt", "tool_arguments"),
            *("gcp.vertex.agent.tool_call_args", "crew_tasks"),
        )
        if value is None and self.kind == "tool":
            given = self._event_fields("gen_ai.tool.message").get("content")
            calls = [call for each in self.prompt for call in each.calls]
            return calls[0].arguments if calls else given
        return None if value == "__REDACTED__" else value

    @cached_property
    def output(self) -> Any:
        value = self.get(
            *("gen_ai.tool.call.result", "gen_ai.retrieval.documents", "output.value"),
            *("traceloop.entity.output", "ai.toolCall.result", "tool_response", "final_result"),
            "gcp.vertex.agent.tool_response",
        )
        return None if value == "__REDACTED__" else value

    @cached_property
    def result(self) -> tuple[str, bool] | None:
        """A tool's result, and whether it is marked as an error. None if it was not recorded."""
        if documents := self._lists.get("retrieval.documents"):
            contents = (
                as_object(each.get("document")).get("content") for each in objects(documents)
            )
            return "\n\n".join(map(as_text, contents)), False
        if self.output is not None:
            return result_in(self.output)
        if said := self._replies:
            return "\n".join(each.text for each in said), any(each.is_error for each in said)
        return None if self.input is None or self.has_dropped else ("", False)

    # What a model was asked, and what it replied

    @property
    def model(self) -> str:
        names = ("gen_ai.request.model", "llm.model_name", "gen_ai.response.model", "ai.model.id")
        return self.text(*names)

    @cached_property
    def prompt(self) -> list[Message]:
        """All the messages of the request, with the instruction first."""
        messages = self._messages(
            ("gen_ai.input.messages", "ai.prompt.messages", "gen_ai.prompt"),
            ("llm.input_messages", "gen_ai.prompt"),
            "user",
        ) or [
            message
            for event in self.events
            if (role := _MESSAGE_EVENTS.get(event["name"]))
            for message in read_message(_fields(event), role)
        ]
        if not messages and isinstance(texts := self.get("llm.prompts"), list):
            messages = [Message("user", as_text(each)) for each in texts]
        if not messages and self.kind == "model" and (words := words_in(self.input, ())):
            messages = [Message("user", words)]
        instruction = self.get("gen_ai.system_instructions")
        if instruction and not (messages and messages[0].role == "system"):
            return [*read_message({"content": instruction}, "system"), *messages]
        return messages

    @cached_property
    def reply(self) -> Message | None:
        """None if the reply was not recorded, or was blank."""
        said = [each for each in self._replies if each.role == "assistant"]
        if not said:
            words = None if self._replies else words_in(self.output, ())
            return Message("assistant", words) if words else None
        text = "\n".join(dict.fromkeys(each.text for each in said if each.text))
        return Message("assistant", text, tuple(call for each in said for call in each.calls))

    @property
    def said_nothing(self) -> bool:
        """Whether the reply was recorded and blank. With content off, it is only unknown."""
        names = ("gen_ai.output.messages", "llm.output_messages.0.message.role")
        has_record = self.get(*names) is not None or bool(self._event_fields("gen_ai.choice"))
        has_content = any(each.role != "system" for each in self.prompt)
        is_hidden = self.get("output.value") == "__REDACTED__"
        return has_record and has_content and not (self.reply or self.has_dropped or is_hidden)

    @cached_property
    def _replies(self) -> list[Message]:
        found = self._messages(
            ("gen_ai.output.messages", "gen_ai.completion"),
            ("llm.output_messages", "gen_ai.completion"),
            "assistant",
        )
        own = {
            "content": self.get("ai.response.text", "ai.response.object"),
            "tool_calls": self.get("ai.response.toolCalls"),
        }
        return found or list(read_message(self._event_fields("gen_ai.choice") or own, "assistant"))

    @property
    def finish_reason(self) -> str:
        reason = parsed(
            self.get(
                *("gen_ai.response.finish_reasons", "llm.finish_reason"),
                *("gen_ai.completion.0.finish_reason", "ai.response.finishReason"),
            )
        )
        reason = reason[0] if isinstance(reason, list) and reason else reason
        return as_text(reason or self._event_fields("gen_ai.choice").get("finish_reason"))

    @property
    def tools(self) -> list[Json]:
        """The tools that the model was offered, as the chat-completions API lists them."""
        listed = parsed(self.get("gen_ai.tool.definitions", "ai.prompt.tools")) or [
            as_object(each.get("tool")).get("json_schema") or each
            for prefix in ("llm.tools", "llm.request.functions")
            for each in objects(self._lists.get(prefix))
        ]
        tools = objects(list(map(parsed, listed))) if isinstance(listed, list) else []
        return [
            {"type": "function", "function": _function(as_object(each.get("function")) or each)}
            for each in tools
        ]

    @property
    def forces_call(self) -> bool:
        """Whether the model had to call a tool, which is how libraries get structured output."""
        choice = as_object(parsed(self.get("llm.invocation_parameters"))).get("tool_choice")
        return choice not in (None, "auto", "none") or self.get("gen_ai.output.type") == "json"

    @cached_property
    def usage(self) -> GenerateContentResponseUsageMetadata | None:
        counts = {
            "prompt_token_count": self.count(
                *("gen_ai.usage.input_tokens", "llm.token_count.prompt"),
                "gen_ai.usage.prompt_tokens",
            ),
            "candidates_token_count": self.count(
                *("gen_ai.usage.output_tokens", "llm.token_count.completion"),
                "gen_ai.usage.completion_tokens",
            ),
            "cached_content_token_count": self.count(
                "gen_ai.usage.cache_read.input_tokens",
                "llm.token_count.prompt_details.cache_read",
                "gen_ai.usage.cache_read_input_tokens",
                "gen_ai.usage.details.cache_read_tokens",
                "ai.usage.cachedInputTokens",
            ),
        }
        is_reported = any(each is not None for each in counts.values())
        return GenerateContentResponseUsageMetadata(**counts) if is_reported else None

    @property
    def cache_writes(self) -> int | None:
        return self.count(
            "gen_ai.usage.cache_creation.input_tokens",
            "llm.token_count.prompt_details.cache_write",
            "gen_ai.usage.cache_creation_input_tokens",
            "gen_ai.usage.cache_write_input_tokens",
        )

    def count(self, *names: str) -> int | None:
        value = self.get(*names)
        if isinstance(value, str) and value.isdecimal() and len(value) < 16:
            return int(value)
        return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None

    def _messages(
        self, names: tuple[str, ...], prefixes: tuple[str, ...], role: str
    ) -> list[Message]:
        listed = self.get(*names) or [e for name in prefixes for e in self._lists.get(name, ())]
        return messages_in(listed, role) if listed else []

    @cached_property
    def _lists(self) -> dict[str, list[Any]]:
        return lists_in(self.attributes)

    def _event_fields(self, name: str) -> Json:
        return next((_fields(each) for each in self.events if each["name"] == name), {})


def _fields(event: Json) -> Json:
    """A log record has its message in the body, and a span's event has it in the attributes."""
    attributes = event["attributes"]
    body = event.get("body") or attributes.get("gen_ai.event.content")
    return as_object(parsed(body)) or as_object(attributes)


def _function(tool: Json) -> Json:
    schema = parsed(first_of(tool, "parameters", "inputSchema", "input_schema"))
    described = {"name": tool.get("name"), "description": tool.get("description")}
    return {name: each for name, each in (described | {"parameters": schema}).items() if each}
