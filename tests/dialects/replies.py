"""Builds the bodies of replies, and reads them as a watched program's."""

import base64
import json

from webui.dialects import read_reply

PNG = b"\x89PNG\r\n\x1a\n a picture"
PNG_BASE64 = base64.b64encode(PNG).decode()


def whole(dialect, body):
    return read_reply(dialect, 200, {}, json.dumps(body).encode())


def streamed(dialect, *chunks):
    texts = (each if isinstance(each, str) else json.dumps(each) for each in chunks)
    return read_reply(dialect, 200, {}, "".join(f"data: {each}\n\n" for each in texts).encode())


def calls(reply):
    parts = reply.response.content.parts
    return [(p.function_call.name, p.function_call.args) for p in parts if p.function_call]


def ran(reply):
    return [(each.name, each.result, each.is_error) for each in reply.provider_calls]


def pictures(reply):
    return [part.inline_data.data for part in reply.response.content.parts if part.inline_data]
