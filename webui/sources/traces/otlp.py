"""Decodes an OTLP export, in protobuf or JSON, into the records that are stored."""

import hashlib
import json
import math
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags, Status, TracesData
from pydantic_core import to_json

from webui.base.errors import TurnscopeError
from webui.base.key_rules import is_secret_name
from webui.base.keys import redact_bytes, remember_key, remember_request
from webui.base.plain import plain_text
from webui.base.text import clip
from webui.dialects.json_values import Json
from webui.log.storage.traces import TraceRecord

Signal = Literal["traces", "logs"]
Export = TracesData | LogsData
"""These two have the same fields as the requests of OTLP's two services."""

_ID_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
_HEX_ID = re.compile(r"(?:[0-9a-fA-F]{16}){1,2}")
_URL_ATTRIBUTES = ("url.full", "http.url")
_NAMED_KEYS = [
    re.compile(name + rb"""\\*["']?\s?[:=]\s?\[?\\*["'](?:Bearer |Basic )?([^\s"'\\]{8,})""")
    for name in (rb"pi[_-]?[kK]ey", rb"uthorization")
]
"""Libraries copy a client's settings into a span, as JSON or as a Python `repr`."""


class OtlpError(TurnscopeError, ValueError):
    """The data is not an OTLP export."""


def from_protobuf(data: bytes, signal: Signal) -> Export:
    export = TracesData() if signal == "traces" else LogsData()
    try:
        export.ParseFromString(data)
    except DecodeError as error:
        raise OtlpError(f"It is not an OTLP export of {signal} in protobuf.") from error
    return export


def from_json(data: bytes) -> Iterator[Export]:
    """Yields each export in the text. The Collector's file exporter writes one a line."""
    decoder = json.JSONDecoder(object_hook=_with_base64_ids)
    try:
        text, end = data.decode(json.detect_encoding(data)), 0
        while start := re.compile(r"\S").search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            yield from _exports_in(document)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise OtlpError(f"It is not valid JSON, at {where} ({error.msg}).") from error
    except OtlpError:
        raise
    except (ParseError, ValueError, TypeError, RecursionError) as error:
        cause = str(error).rpartition("Failed to parse ")[2]
        raise OtlpError(f"It is not OTLP JSON: {clip(plain_text(cause), 300)}") from error


def records_of(exports: Iterable[Export]) -> list[TraceRecord]:
    """Flattens the exports into one record for each span or log record, with no key in it."""
    found = [each for export in exports for each in _flattened(export)]
    bodies = [to_json(body) for _, _, body in found]
    whole = b"\n".join(bodies)
    for pattern in _NAMED_KEYS:
        for key in set(pattern.findall(whole)):
            remember_key(key.decode())
    bodies = list(map(redact_bytes, bodies))
    # Log records from outside any span are kept together, as if the export were their trace.
    own_trace = "" if all(trace for trace, _, _ in found) else _hash(whole)
    return [
        TraceRecord(trace or own_trace, span or _hash(body), body)
        for (trace, span, _), body in zip(found, bodies, strict=True)
    ]


def _exports_in(document: Any) -> Iterator[Export]:
    names = set(document) if isinstance(document, dict) else set()
    has_spans = names & {"resourceSpans", "resource_spans"}
    has_logs = names & {"resourceLogs", "resource_logs"}
    if not (has_spans or has_logs or document == {}):
        raise OtlpError("It is JSON, but has neither `resourceSpans` nor `resourceLogs`.")
    if has_spans:
        yield ParseDict(document, TracesData(), ignore_unknown_fields=True)
    if has_logs:
        yield ParseDict(document, LogsData(), ignore_unknown_fields=True)


def _with_base64_ids(value: Json) -> Json:
    """OTLP writes ids in hexadecimal, where protobuf's own JSON has base64."""
    if isinstance(text := value.get("stringValue"), str):
        value["stringValue"] = plain_text(text)  # JavaScript may cut a long value inside an emoji.
    elif "key" not in value:
        for name in _ID_FIELDS:
            if isinstance(id := value.get(name), str) and _HEX_ID.fullmatch(id):
                value[name] = b64encode(bytes.fromhex(id)).decode()
    return value


def _flattened(export: Export) -> Iterator[tuple[str, str | None, Json]]:
    """Yields the trace's id, the span's id (None for a log record), and the record's fields."""
    groups = (
        (
            (each.resource, scope.scope, scope.spans)
            for each in export.resource_spans
            for scope in each.scope_spans
        )
        if isinstance(export, TracesData)
        else (
            (each.resource, scope.scope, scope.log_records)
            for each in export.resource_logs
            for scope in each.scope_logs
        )
    )
    for resource, scope, items in groups:
        origin = {"resource": _attributes(resource.attributes), "scope": scope.name}
        for item in items:
            if isinstance(item, Span):
                yield item.trace_id.hex(), item.span_id.hex(), _span(item) | origin
            else:
                trace = item.trace_id.hex() if any(item.trace_id) else ""
                yield trace, None, _log_record(item) | origin


def _span(span: Span) -> Json:
    if len(span.trace_id) != 16 or len(span.span_id) != 8:
        raise OtlpError(
            f"The span {clip(span.name, 80)!r} needs a trace id of 32 hexadecimal digits, "
            "and a span id of 16."
        )
    return {
        "id": span.span_id.hex(),
        "parent": span.parent_span_id.hex() if any(span.parent_span_id) else None,
        "has_remote_parent": bool(span.flags & SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
        "name": span.name,
        "start": span.start_time_unix_nano,
        "end": span.end_time_unix_nano,
        "error": span.status.message if span.status.code == Status.STATUS_CODE_ERROR else None,
        "attributes": _attributes(span.attributes),
        "dropped": span.dropped_attributes_count + span.dropped_events_count,
        "events": [
            {"name": e.name, "time": e.time_unix_nano, "attributes": _attributes(e.attributes)}
            for e in span.events
        ],
        "links": [[each.trace_id.hex(), each.span_id.hex()] for each in span.links],
    }


def _log_record(record: LogRecord) -> Json:
    attributes = _attributes(record.attributes)
    return {
        "span": record.span_id.hex(),
        "name": record.event_name or str(attributes.get("event.name") or ""),
        "time": record.time_unix_nano or record.observed_time_unix_nano,
        "severity": record.severity_number,
        "attributes": attributes,
        "body": _value(record.body),
    }


def _attributes(pairs: Any) -> Json:
    attributes = {pair.key: _value(pair.value) for pair in pairs}
    for name, value in attributes.items():
        if name in _URL_ATTRIBUTES:
            remember_request(str(value))
        elif ".header." in name and is_secret_name(header := name.rpartition(".")[2]):
            values = value if isinstance(value, list) else [value]
            remember_request("", [(header, str(each)) for each in values])
    return attributes


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "string_value":
            return value.string_value
        case None:
            return None
        case "array_value":
            return [_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return {each.key: _value(each.value) for each in value.kvlist_value.values}
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
        case "double_value" if not math.isfinite(value.double_value):
            return str(value.double_value)
    return getattr(value, kind)


def _hash(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()
