"""What is said when a trace does not tell the whole story."""

from webui.base.errors import NoAnswerError
from webui.base.text import clip
from webui.log import Failure, Notice

from .spans import Span
from .trace import Trace


def no_content() -> Notice:
    return Notice(
        code="trace_has_no_content",
        message="The trace lacks messages or results, so the answer is not checked. To record "
        "them, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
        "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental in the traced program, or "
        "ENABLE_SENSITIVE_DATA=true for Microsoft's Agent Framework. If the library writes "
        "them as log records, send or import those too.",
    )


def dropped_attributes() -> Notice:
    return Notice(
        code="trace_dropped_attributes",
        message="A model call's span had too many attributes, and some were dropped. Set "
        "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=100000 in the traced program.",
    )


def missing_spans() -> Notice:
    return Notice(
        code="trace_incomplete",
        message="Part of this run has not arrived. The program may still be running, or have "
        "ended before it sent everything. The turn is read again if more arrives.",
    )


def survived(span: Span, failure: Failure) -> Notice:
    message = f"{span.title} failed, and the run went on. {failure.error_type}: {failure.message}"
    return Notice(code="span_failed", message=message, timestamp=span.end)


def unread(traces: list[Trace]) -> Notice:
    names = dict.fromkeys(root.name for trace in traces[:20] for root in trace.roots)
    what = f"Spans arrived ({clip(', '.join(names), 200)})" if names else "Log records arrived"
    return Notice(
        code="trace_not_read",
        message=f"{what}, but no span of an agent, a model or a tool. They are kept, and not "
        "read. Turnscope reads the GenAI conventions and OpenInference: switch on your "
        "library's instrumentation.",
    )


def unreadable(trace_id: str, error: Exception) -> Notice:
    cause = Failure.from_exception(error)
    return Notice(
        code="trace_not_read",
        message=f"The trace {trace_id} is kept, but could not be read. "
        f"{cause.error_type}: {clip(cause.message, 300)}",
    )


def no_answer() -> Failure:
    return Failure.from_exception(
        NoAnswerError(
            "The run ended, but its last model call gave no text.",
            remedy="Look at that call's request, and at the limit on output tokens.",
        )
    )
