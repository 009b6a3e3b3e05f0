"""Every adaptation, with the words in which providers ask for it."""

from collections.abc import Iterator
from typing import get_args

from webui.dialects import Json
from webui.dialects.failures import NEEDS_RESPONSES, NO_CHOICES
from webui.dialects.json_values import merged, without
from webui.dialects.responses import ECHO
from webui.dialects.responses.from_chat import RESPONSES_DEFAULTS

from ..tool_schemas import simplify_schemas
from ..values import ReasoningEffort
from . import repairs
from .adaptation import Adaptation


def _any_of(*patterns: str) -> str:
    return "|".join(patterns)


def _drop(name: str, *also: str, signal: str | None = None) -> Adaptation:
    return Adaptation(name, lambda body: without(body, name, *also), signal=signal)


def _drop_from_messages(name: str, signal: str | None = None) -> Adaptation:
    return Adaptation(name, repairs.strip(name), signal=signal)


def _rename(old: str, new: str) -> Adaptation:
    def rename(body: Json) -> Json:
        return {new if name == old else name: value for name, value in body.items()}

    return Adaptation(old, rename, signal=new, renamed_to=new)


def _drop_effort(effort: str) -> Adaptation:
    """One for each value, since a model that refuses `minimal` may well take `low`."""

    def drop(body: Json) -> Json:
        return without(body, "reasoning_effort") if body.get("reasoning_effort") == effort else body

    return Adaptation("reasoning_effort", drop, signal=r"reasoning.?effort|support thinking")


def _drop_summary(body: Json) -> Json:
    reasoning = without(body.get("reasoning", {}), "summary")
    return body | {"reasoning": reasoning} if reasoning else without(body, "reasoning")


USE_RESPONSES = Adaptation(
    "dialect",
    lambda body: merged(RESPONSES_DEFAULTS, body),
    signal=NEEDS_RESPONSES,
    any_status=True,
    reshaping="The Responses API is used (set LLM_DIALECT=responses to start there)",
    code="dialect_changed",
)
DROP_STOP = _drop("stop")
DROP_CACHE_MARKERS = _drop_from_messages("cache_control")
END_WITH_USER = Adaptation(
    "messages",
    repairs.end_with_user,
    signal=_any_of(
        r"prefill",  # Claude, llama.cpp
        r"end(s|ing)? with (an? )?(user|model|assistant)",  # Claude, Gemini
        r"last (message|role).{0,60}user",  # Mistral, DeepSeek, Groq
        r"assistant messages at the end",  # llama.cpp
        r"no user query|at least one (user )?message|contents is not specified",
    ),
    any_status=True,
    reshaping="A short filler message ends the request",
)

_ONLY_TEXT = r"content\W* must be a string|(allowed values|取值范围)\W+text\W*$"  # Groq, GLM
_SCHEMA_REFUSED = rf"response_format|json_schema|text\.format|{NO_CHOICES}"

_RESHAPINGS = (
    Adaptation(
        "reasoning_content",
        repairs.fill_reasoning,
        signal=r"reasoning_content.{0,60}(missing|must be passed)|missing.{0,9}reasoning_content",
        reshaping="Earlier replies that had no reasoning are sent with a blank one",
    ),
    Adaptation(
        "response_format",
        repairs.schema_in_words,
        signal=_SCHEMA_REFUSED,
        any_status=True,  # ModelScope answers 200, with no choices.
        reshaping="The output schema is sent in the instruction",
    ),
    END_WITH_USER,
    Adaptation(
        "messages",
        repairs.alternate_roles,
        signal=_any_of(
            r"roles must alternate|first message.{0,40}user|no user query",  # Chat templates
            r"successive user or assistant",  # DeepSeek
            r"unexpected role .{1,12} after role",  # Mistral
            r"function call turn comes immediately after",  # Gemini
            r"messages ?参数非法|messages parameter is illegal",  # GLM
        ),
        any_status=True,  # llama.cpp reports a chat template's complaint as a server error.
        reshaping="Short filler messages make the user and the model alternate",
    ),
    Adaptation(
        "messages",
        repairs.leave_out("file"),
        signal=_any_of(
            r"(unknown variant|type|invalid value)\W+(input_)?file\W",  # DeepSeek, Gemini, Qwen
            r"type: file$|support (file|pdf) input",  # Kimi, OpenRouter
            r"(file|pdf) (input|content)s? (is |are )?not supported",
            _ONLY_TEXT,
        ),
        any_status=True,
        reshaping="PDFs are left out, and the model is told so",
        code="attachment_not_sent",
    ),
    Adaptation(
        "messages",
        repairs.leave_out("image_url"),
        signal=_any_of(
            r"unknown variant\W+image_url",  # DeepSeek
            r"image_url is only supported",  # OpenAI
            r"(not|that) support (images\b|image input|vision|multi-?modal)",  # OpenRouter, Ollama
            r"image inputs? (is|are) not supported",  # llama.cpp
            r"not a (multi-?modal|vision|vlm)|data required for image input",  # vLLM, Ollama
            r"不支持(图片|图像|多模态)(?!格式)",
            _ONLY_TEXT,
        ),
        any_status=True,
        reshaping="Pictures are left out, and the model is told so",
        code="attachment_not_sent",
    ),
    Adaptation(
        "tools",
        simplify_schemas,
        signal=_any_of(
            r"invalid schema for function",  # OpenAI, DeepSeek
            r"function_?declarations.{0,20}parameters",  # Gemini
            r"tools\W[\w.\[\]]{0,30}(parameters|input_schema)",  # Kimi, Claude
        ),
        reshaping="The tools' schemas are sent in a simpler form",
    ),
    _drop_from_messages("reasoning_content"),
    # The bare word is also in refusals of other things, such as "with reasoning models".
    _drop_from_messages(
        "reasoning", signal=r"""['"`.]reasoning(['"`:]|$)|(field|property|key):? reasoning\b"""
    ),
)

_GUESSES = (
    Adaptation("messages", repairs.end_with_user, is_guess=True, reshaping=END_WITH_USER.reshaping),
    Adaptation(
        "messages",
        repairs.leave_out_earlier_attachments,
        is_guess=True,
        reshaping="The attachments of earlier messages were left out, and the model was told so",
        code="attachment_not_sent",
    ),
    Adaptation(
        "messages",
        repairs.leave_out_attachments,
        is_guess=True,
        reshaping="The attachments were left out, and the model was told so",
        code="attachment_not_sent",
    ),
)

ADAPTATIONS = (
    USE_RESPONSES,
    Adaptation(
        "reasoning_effort",
        lambda body: body | {"reasoning_effort": "none"} if "tools" in body else body,
        signal=r"tools with reasoning_effort|reasoning_effort\W* to \W*none",
        reshaping="Reasoning is turned off while tools are on offer",
    ),
    _rename("max_tokens", "max_completion_tokens"),
    Adaptation(
        "extra_content",
        repairs.replace_signatures,
        signal=r"(corrupted|invalid) thought.signature|thought.signature is not valid",
        is_lasting=False,
        reshaping="Earlier tool calls are sent with Gemini's placeholder signature",
    ),
    Adaptation(
        "extra_content",
        repairs.sign_calls,
        signal=r"missing a\W+thought.signature",
        reshaping="Tool calls that have no signature are sent with Gemini's placeholder",
    ),
    Adaptation(
        "tool_call_id",
        repairs.shorten_call_ids,
        signal=_any_of(
            r"tool call id was",  # Mistral
            r"(call_id|(tool_calls\S{0,6}|tool_use)\.id)\W+string (too long|should match)",
        ),
        reshaping="Earlier tool calls are sent with shorter ids",
    ),
    *_RESHAPINGS,
    *map(_drop, ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty")),
    _drop("max_tokens", signal=r"\bmax_(output_)?tokens\b"),
    *map(_drop, ("max_completion_tokens", "prompt_cache_key")),
    _drop("response_format", signal=_SCHEMA_REFUSED),
    _drop("stream_options", signal=r"stream_options|include_usage"),
    Adaptation("reasoning.summary", _drop_summary, signal=r"reasoning.summar"),
    *map(_drop_effort, get_args(ReasoningEffort)),
    _drop("enable_thinking", "thinking_budget", signal=r"enable_thinking|thinking_budget"),
    DROP_CACHE_MARKERS,
    *map(_drop_from_messages, ("reasoning_details", "extra_content")),
    Adaptation(
        ECHO,
        repairs.strip(ECHO),
        signal=_any_of(
            r"encrypted.content.{0,80}(verif|decrypt)",  # It was sealed for another account.
            r"of type .reasoning|rs_\w+\W+not found|\.phase\b",
        ),
        any_status=True,
        is_lasting=False,
        reshaping="Earlier replies are sent without their sealed reasoning",
    ),
    # These come last, since their names are also ordinary words.
    _drop("include", signal=r"^include |encrypted.content"),
    _drop("thinking"),
    DROP_STOP,
    _drop("stream", "stream_options"),
    *_GUESSES,
)
"""In the order in which they are preferred, and applied."""


def reshaped_forms(body: Json) -> Iterator[Json]:
    """The body, and each other form in which a provider may have read its messages and tools."""
    forms = [body]
    yield body
    for adaptation in (*_RESHAPINGS, *_GUESSES):
        for form in list(forms):
            if (changed := adaptation.apply(form)) not in forms:
                forms.append(changed)
                yield changed
