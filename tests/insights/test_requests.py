import os
import shutil
import subprocess

import pytest

from tests.support.provider import Provider
from webui.insights.requests import as_curl, read_messages, unified_diff


def body(text):
    return {"model": "m", "stream": True, "messages": [{"role": "user", "content": text}]}


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("sh")), reason="needs curl and sh")
def test_the_curl_command_sends_the_same_request_with_the_key_from_a_variable():
    request = body('it\'s `date` $HOME "你好"\nBODY\n' + "x" * 200_000)
    with Provider() as provider:
        provider.queue("Hello")
        command = as_curl(request, provider.url)
        env = {"LLM_API_KEY": provider.key, "PATH": os.environ["PATH"]}
        subprocess.run(["sh"], input=command.encode(), env=env, check=True, capture_output=True)
        assert provider.requests == [request]
        assert provider.key not in command


def test_a_diff_shows_the_changed_line_only():
    assert unified_diff(body("a"), body("a")) == ""
    assert unified_diff(body("a\nb"), body("a\nc")).endswith("\n a\n-b\n+c")


def test_an_imported_request_of_any_shape_can_be_read():
    odd = {"messages": [1, {"content": [2, {"type": "image_url"}], "tool_calls": [{}, 3]}]}
    assert [each.text for each in read_messages(odd)] == ["2\n(image_url)"]
