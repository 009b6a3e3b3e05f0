"""Imports a file of OTLP exports."""

import asyncio

from webui.hosting.project import Project
from webui.log.storage import SessionKey
from webui.log.storage.traces import TraceRecord

from . import otlp
from .receiver import Receiver
from .sessions import is_unread


async def import_traces(
    project: Project, data: bytes, user_id: str, *, is_protobuf: bool
) -> list[SessionKey]:
    """Returns the sessions that hold the file's traces. Log records alone make none yet."""
    records = await asyncio.to_thread(_records_in, data, is_protobuf)
    if not records:
        raise otlp.OtlpError("It holds no span and no log record.")
    receiver = Receiver(project)
    await receiver.store(records, user_id)
    await receiver.read_all()
    return sorted(await receiver.sessions_of(records), key=is_unread)


def _records_in(data: bytes, is_protobuf: bool) -> list[TraceRecord]:
    if not is_protobuf:
        return otlp.records_of(otlp.from_json(data))
    try:
        return otlp.records_of([otlp.from_protobuf(data, "traces")])
    except otlp.OtlpError:  # Nothing in a protobuf file says which of the two it is.
        return otlp.records_of([otlp.from_protobuf(data, "logs")])
