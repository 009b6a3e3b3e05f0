"""The two routes of OTLP over HTTP. What reads traces loads at their first use."""

import asyncio
import logging
from typing import TYPE_CHECKING, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from webui.base.errors import LimitExceededError, StorageError
from webui.base.keys import redact
from webui.base.limits import MAX_REPLY_BYTES
from webui.dialects.compression import TooLargeError, decompress
from webui.hosting.project import Project
from webui.hosting.services import DATABASE_FILE
from webui.log.storage import traces

from .host import Host

if TYPE_CHECKING:
    from webui.sources.traces.receiver import Receiver

_log = logging.getLogger(__name__)

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_TOO_LARGE = (
    f"The export is larger than {MAX_REPLY_BYTES // 2**20} MB. "
    "Send smaller batches, as with OTEL_BSP_MAX_EXPORT_BATCH_SIZE=32."
)


class Collector:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._receivers: dict[Project, Receiver] = {}
        self._decoding = asyncio.Lock()
        """Exports are decoded one at a time, so that many senders cannot fill the memory."""
        self.router = APIRouter(include_in_schema=False)
        self.router.add_api_route("/v1/{signal}", self._receive, methods=["POST"])

    async def resume(self) -> None:
        """Reads the traces that a killed server had only stored."""
        project = self._host.projects.get(self._host.trace_project_name)
        if not (project and (project.data_dir / DATABASE_FILE).is_file()):
            return
        try:
            if await project.services.database.read(traces.next_due) is not None:
                self._receiver(project).read_soon()
        except StorageError as error:
            _log.debug("No traces are read, and the page says why: %s", error)

    async def close(self) -> None:
        for receiver in self._receivers.values():
            await receiver.close()

    def _receiver(self, project: Project) -> "Receiver":
        from webui.sources.traces.receiver import Receiver

        return self._receivers.setdefault(project, Receiver(project))

    async def _receive(self, signal: str, request: Request) -> Response:
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if signal not in ("traces", "logs"):
            advice = "Only traces and logs are received. Set OTEL_METRICS_EXPORTER=none."
            return _refusal(404, advice, media_type)
        if media_type not in (_PROTOBUF, _JSON):
            return _refusal(415, f"Send OTLP with Content-Type {_PROTOBUF} or {_JSON}.", _JSON)
        try:
            body, encoding = await _read_body(request), request.headers.get("content-encoding", "")
            async with self._decoding:
                records = await asyncio.to_thread(
                    _decode, body, encoding, media_type, "logs" if signal == "logs" else "traces"
                )
            if records:
                receiver = self._receiver(self._host.trace_project())
                await receiver.store(records)
                receiver.read_soon()
        except (LimitExceededError, TooLargeError):
            return _refusal(413, _TOO_LARGE, media_type)
        except StorageError as error:
            return _refusal(503, str(error), media_type)
        except ValueError as error:
            return _refusal(400, f"The export is refused. {error}", media_type)
        return Response(b"{}" if media_type == _JSON else b"", media_type=media_type)


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise LimitExceededError(_TOO_LARGE)
    return bytes(body)


def _decode(
    body: bytes, encoding: str, media_type: str, signal: Literal["traces", "logs"]
) -> list[traces.TraceRecord]:
    from webui.sources.traces import otlp

    data = decompress(body, encoding)
    is_json = media_type == _JSON
    return otlp.records_of(otlp.from_json(data) if is_json else [otlp.from_protobuf(data, signal)])


def _refusal(status: int, message: str, media_type: str) -> Response:
    """OTLP answers with a `Status` message. Exporters print little of it, so it is logged."""
    message = redact(message)
    if status != 404:
        _log.warning("OpenTelemetry: %s", message)
    if media_type != _PROTOBUF:
        return JSONResponse({"message": message}, status)
    # A span's status has its message in the same field as the `google.rpc.Status` of OTLP.
    from opentelemetry.proto.trace.v1.trace_pb2 import Status

    return Response(Status(message=message).SerializeToString(), status, media_type=_PROTOBUF)
