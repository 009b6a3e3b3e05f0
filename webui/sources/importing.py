"""Imports a file, whether it holds a session or OpenTelemetry's records."""

import json
import re

from webui.hosting.project import Project

from .imports.session_file import SessionFileError, check_size, import_session

_JSON_OPENING = re.compile(r'\s*\{\s*"resource_?(?:spans|logs)"', re.IGNORECASE)
_PROTOBUF_OPENING = re.compile(rb"\n[\x80-\xff]{1,4}[\x00-\x7f][\n\x12]")
"""An export opens with its first field and that field's length. No text begins so."""


async def import_file(project: Project, data: bytes, user_id: str) -> list[str]:
    """Returns the ids of the sessions that now hold what the file held."""
    check_size(len(data))
    opening = data[:1000].decode(json.detect_encoding(data), errors="replace")
    is_protobuf = bool(_PROTOBUF_OPENING.match(data))
    if is_protobuf or _JSON_OPENING.match(opening):
        from .traces.files import import_traces  # Protobuf loads at its first use.
        from .traces.otlp import OtlpError

        try:
            keys = await import_traces(project, data, user_id, is_protobuf=is_protobuf)
        except OtlpError as error:
            message = f"The file cannot be imported. {error}"
            raise SessionFileError(message, remedy="Export the traces again.") from error
        return [key.session_id for key in keys]
    place = {"app_name": project.storage_name, "user_id": user_id}
    return [
        (await import_session(project.store, data, corrections=project.corrections, **place)).id
    ]
