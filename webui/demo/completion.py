"""Turns a scripted reply into the one that a real model would give for the request."""

import json
import uuid

from webui.dialects import Json, ToolCall
from webui.dialects.outgoing import OutgoingReply
from webui.log.content import GenerateContentResponseUsageMetadata

from .player import ScriptedReply
from .request import DemoRequest
from .tokens import BYTES_PER_TOKEN, count_tokens, encode


def complete(request: DemoRequest, reply: ScriptedReply, prompt: int, cached: int) -> OutgoingReply:
    """The reply obeys `stop` and the token limit, which its reasoning uses up first."""
    options, reasoning, text = request.options, reply.reasoning, reply.text
    for stop in filter(None, options.stop):
        text = text.partition(stop)[0]
    calls = [_tool_call(name, args) for name, args in reply.calls]
    room = (options.max_completion_tokens or options.max_tokens or 0) * BYTES_PER_TOKEN
    is_cut = bool(room) and len(encode(reasoning + text)) > room
    if is_cut:
        text = _cut(text, room - len(encode(reasoning)))
        reasoning, calls = _cut(reasoning, room), []
    written = count_tokens(encode(reasoning + text + "".join(call.arguments for call in calls)))
    usage = GenerateContentResponseUsageMetadata(
        prompt_token_count=prompt,
        candidates_token_count=written,
        total_token_count=prompt + written,
        cached_content_token_count=cached,
        thoughts_token_count=count_tokens(encode(reasoning)),
    )
    return OutgoingReply(
        model=options.model,
        text=text,
        reasoning=reasoning,
        calls=calls,
        is_cut=is_cut,
        usage=usage,
        kept={"reasoningField": "reasoning_content"},
    )


def _cut(text: str, room: int) -> str:
    return encode(text)[: max(0, room)].decode(errors="ignore")


def _tool_call(name: str, args: Json) -> ToolCall:
    # YAML reads 2026-05-01 as a date, which a model would write as text.
    arguments = json.dumps(args, ensure_ascii=False, default=str)
    return ToolCall(f"call_{uuid.uuid4().hex[:12]}", name, arguments)
