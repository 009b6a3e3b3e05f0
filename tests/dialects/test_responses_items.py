"""The Responses API's built-in tools, approvals, stored prompts and background replies."""

import pytest

from tests.dialects.replies import PNG, PNG_BASE64, calls, pictures, ran, whole
from webui.dialects import APPROVAL_CALL, RESPONSES, dialect_at, polled_reply_id

ANSWER = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "output_text", "text": "Ok"}],
}
SHELL = {"type": "shell_call", "call_id": "c", "action": {"commands": ["ls"]}}


def read(*items, status="completed"):
    return whole(RESPONSES, {"id": "resp_1", "status": status, "output": list(items)})


def shell_output(code):
    output = {"stdout": "a.txt", "outcome": {"type": "exit", "exit_code": code}}
    return {"type": "shell_call_output", "call_id": "c", "output": [output]}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"type": "web_search_call", "status": "completed"}, ("web_search", "", False)),
        ({"type": "web_search_call", "status": "failed"}, ("web_search", "failed", True)),
        ({"type": "web_search_call", "status": "searching"}, ("web_search", None, False)),
        ({"type": "file_search_call", "results": [{"text": "A"}]}, ("file_search", "A", False)),
        ({"type": "file_search_call", "results": []}, ("file_search", "[]", False)),
        (
            {"type": "code_interpreter_call", "outputs": [{"type": "logs", "logs": "42"}]},
            ("code_interpreter", "42", False),
        ),
        ({"type": "mcp_call", "name": "ask", "output": "Yes"}, ("ask", "Yes", False)),
        ({"type": "mcp_call", "name": "ask", "error": {"message": "500"}}, ("ask", "500", True)),
        ({"type": "mcp_list_tools", "error": "No server"}, ("mcp_list_tools", "No server", True)),
        ({"type": "custom_tool_call", "call_id": "xs_call_1", "name": "x"}, ("x", "", False)),
    ],
)
def test_a_call_that_the_provider_runs(item, expected):
    reply = read({"id": "i"} | item, ANSWER)
    assert (ran(reply), calls(reply), reply.unread) == ([expected], [], [])
    (sent_back,) = RESPONSES.read_request({"input": [item, ANSWER]}).messages
    assert sent_back.repeats(reply.message)


def test_a_hosted_shell_is_the_providers_and_its_exit_code_is_a_failure():
    items = [SHELL | {"environment": {"type": "container_reference"}}, shell_output(2), ANSWER]
    (call,) = read(*items).provider_calls
    assert (call.name, call.args, call.is_error) == ("shell", {"commands": ["ls"]}, True)
    assert [each.role for each in RESPONSES.read_request({"input": items}).messages] == [
        "assistant"
    ]


def test_a_hosted_program_gives_its_result_in_a_later_reply():
    call = {"type": "function_call", "call_id": "f", "name": "stock", "arguments": "{}"}
    first = read({"type": "program", "call_id": "p", "code": "stock()"}, call)
    assert (ran(first), calls(first)) == ([("program", None, False)], [("stock", {})])
    last = read({"type": "program_output", "call_id": "p", "result": "42"}, ANSWER)
    assert (last.provider_calls[0].id, ran(last)) == ("p", [("", "42", False)])


@pytest.mark.parametrize(
    ("call", "result", "expected"),
    [
        (SHELL, shell_output(0), ("shell", {"commands": ["ls"]})),
        (
            {"type": "local_shell_call", "call_id": "c", "action": {"command": ["ls"]}},
            {"type": "local_shell_call_output", "id": "c", "output": "a.txt"},
            ("local_shell", {"command": ["ls"]}),
        ),
        (
            {"type": "apply_patch_call", "call_id": "c", "operation": {"path": "a.txt"}},
            {"type": "apply_patch_call_output", "call_id": "c", "output": "Wrote a.txt"},
            ("apply_patch", {"path": "a.txt"}),
        ),
        (
            {"type": "custom_tool_call", "call_id": "c", "name": "sh", "input": "ls"},
            {"type": "custom_tool_call_output", "call_id": "c", "output": "a.txt"},
            ("sh", {"input": "ls"}),
        ),
    ],
)
def test_a_built_in_call_that_the_program_runs(call, result, expected):
    reply, body = read(call), {"input": [call, result]}
    assert (calls(reply), reply.provider_calls) == ([expected], [])
    asked, answer = RESPONSES.read_request(body).messages
    assert asked.repeats(reply.message)
    assert (answer.call_id, answer.is_error) == ("c", False) and "a.txt" in answer.text
    broken = RESPONSES.read_request(RESPONSES.with_results(body, {0: ("Disk full", True)}))
    assert "Disk full" in broken.messages[1].text and "a.txt" not in broken.messages[1].text


def test_a_reply_that_is_only_a_picture():
    call = {"type": "image_generation_call", "revised_prompt": "An otter", "size": "9x9"}
    reply = read(call | {"result": PNG_BASE64})
    assert (reply.state, pictures(reply)) == ("answered", [PNG])
    assert ran(reply) == [("image_generation", "(image)", False)]
    assert reply.provider_calls[0].args == {"prompt": "An otter"}


def test_a_reply_that_is_only_a_request_for_approval():
    reply = read({"type": APPROVAL_CALL, "id": "a", "name": "pay", "arguments": "{}"})
    assert reply.state == "awaits_approval"
    assert calls(reply) == [(APPROVAL_CALL, {"name": "pay", "arguments": "{}"})]
    denial = {"type": "mcp_approval_response", "approval_request_id": "a", "approve": False}
    (answer,) = RESPONSES.read_request({"input": [denial]}).messages
    assert (answer.role, answer.call_id, answer.text) == ("tool", "a", "Denied")


def test_a_background_reply_is_queued_and_then_polled():
    reply = read(status="queued")
    assert (reply.state, reply.id, reply.failure) == ("queued", "resp_1", None)
    assert polled_reply_id("GET", "https://a.example/v1/responses/resp_1?stream=true") == "resp_1"
    assert polled_reply_id("DELETE", "https://a.example/v1/responses/resp_1") is None
    assert read(status="cancelled").state == "failed"


def test_a_stored_prompt_is_a_model_call_and_a_survey_is_not():
    assert dialect_at("/v1/responses", {"prompt": {"id": "pmpt_1"}}) is RESPONSES
    assert dialect_at("/survey/responses", {"answers": [1]}) is None


def test_an_unknown_item_alone_is_unread():
    reply = read({"type": "hologram"})
    assert (reply.state, reply.unread) == ("unread", ["hologram"])
