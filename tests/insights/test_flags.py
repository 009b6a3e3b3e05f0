"""The rule that flags a tool's result, by kinds of result."""

import json
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webui.insights.flags import flag_of, flagged
from webui.insights.flags.guesses import GUESSES
from webui.log.classify import classify
from webui.log.observation import Observation, Reason
from webui.ui.render.i18n import catalogue

ARGS = {"query": "ferry", "order": 1003}


def mcp(text, **more):
    return {"content": [{"type": "text", "text": text}], "isError": False} | more


FAILED = [
    {"error": "timeout"},
    {"error": {"code": 401, "message": "bad key"}},
    {"success": False},
    {"ok": False, "description": "chat is closed"},
    {"status": "failed"},
    {"status": "failed", "order": 1003, "refund_id": "r1"},
    {"status": "failed", "id": "ch_1", "amount": 12, "failure_message": "declined"},
    {"status": "REQUEST_DENIED", "results": []},
    {"status_code": 503},
    {"code": 40001, "msg": "签名不对", "data": None},
    {"code": "E42", "message": "quota used up"},
    {"errcode": 42001, "errmsg": "access_token expired"},
    {"status": "0", "info": "INVALID_USER_KEY", "infocode": "10001"},
    {"errors": [{"message": "no such field"}], "data": None},
    {"stdout": "", "stderr": "boom", "exit_code": 2},
    {"detail": "Not authenticated"},
    {"result": "Error reading sheet: locked", "tabs": 2},
    {"data": {"success": False}},
    [{"error": "quota"}],
    mcp("boom", isError=True),
    mcp('{"error": "timeout"}'),
    [{"type": "text", "text": "Error executing tool look: boom"}],
    "Error reading the file: denied",
    "Error fetching the timetable",
    "Error: no key\nSet one and try again.",
    "❌ **Error**: no key",
    "[ERROR] no key",
    "MCP error -32602: Invalid arguments",
    "Database error: locked",
    "Unexpected error while scraping a.example: closed",
    "An unexpected error occurred.",
    "Sorry, something went wrong.",
    "Failed to send the mail",
    "Could not connect to the server.",
    "Request timed out after 30 s",
    "Command failed with exit code 1",
    "Invalid date format. Use YYYY-MM-DD.",
    "WEATHER_API_KEY is not set",
    "Rate limit exceeded",
    "cat: a.txt: No such file or directory",
    "503 Service Unavailable",
    "404 Client Error: Not Found for url: https://a.example",
    "KeyError('price')",
    "requests.exceptions.ConnectionError: refused",
    "[Errno 111] Connection refused",
    'starting\nTraceback (most recent call last):\n  File "a.py"\nKeyError: 1',
    "<html>\n<head><title>502 Bad Gateway</title></head></html>",
    "查询时发生错误: 超时",
    "获取天气失败，请检查城市名称",
    "请求超时",
    "网络异常，请稍后再试",
    "抱歉，无法获取汇率。",
    "权限不足",
    {"code": "401"},
    {"cod": 401, "message": "Wrong app id"},
    {"return_code": "FAIL", "return_msg": "商户号不匹配"},
    {"errorMessages": ["The ticket is locked"], "errors": {}},
    {"fault": {"faultstring": "Spike arrest"}},
    {"sent": False, "reason": "mailbox full"},
    {"status": "declined", "reason": "insufficient funds"},
    "(sqlite3.OperationalError) database is locked",
    "java.lang.NullPointerException\n\tat a.b(C.java:1)",
    "<?xml version='1.0'?><Error><Code>NoSuchKey</Code></Error>",
    "exitcode: 1\nboom",
    "The payment was not processed.",
    "Please provide a city to look up",
    "Unknown city: Atlantis",
    "The server is not responding.",
    "扣款未成功",
    "今日调用次数已达上限",
    "登录已过期，请重新登录",
    "查詢失敗",
    {"success": 0, "msg": "bad"},
    "The sandbox is not running. Start it first.",
    "File too large (max 10 MB)",
    "Timed out waiting for the page",
    "Transfer refused by the bank",
    "The browser has crashed.",
    "psycopg2.errors.UndefinedTable: no relation x",
    "搜索服务暂时无法使用",
    "<returncode>1</returncode>\n<output>\n</output>",
    "<exit_code>127</exit_code>",
    "Exit code: 2\nWall time: 0.1 seconds\nOutput:\nboom",
    "a\nb\nc\nd\n[Command finished with exit code 1]",
    "a\nb\nc\nd\nProcess exited with code 137",
    "STDOUT:\n\nSTDERR:\nboom\nReturn code: -9",
    "returncode=1",
    "退出码：1",
    "Tool 'look' failed after 1 attempt with ValueError: x. Please try again.",
    "Input validation error: None is not of type 'string'",
    [{"url": "a", "error": "timeout"}, {"url": "b", "error": "refused"}],
    {"results": [{"city": "Paris", "status": "error", "message": "down"}]},
    {"Paris": {"error": "timeout"}, "Rome": {"error": "timeout"}},
    ["Error: a", "Error: b"],
]

EMPTY = [
    [],
    None,
    [[]],
    {"orders": [], "count": 0},
    {"flights": [], "elapsed_ms": 12},
    {"query": "boat", "engine": "web", "results": []},
    {"code": 0, "msg": "success", "data": {"list": [], "total": 0}},
    {"results": [], "message": "Try fewer words"},
    {"status": "ZERO_RESULTS"},
    {"found": False},
    {"message": "No orders found for this customer."},
    mcp("[]"),
    mcp("", structuredContent={"result": []}),
    {"content": [], "isError": False},
    "No good search result was found",
    "No open issues found.",
    "No flights available for that day.",
    "Found 0 results.",
    "I couldn't find anything about ferries.",
    "Order 1003 not found.",
    "The query returned no rows.",
    "Search results for 'ferry':\n\n",
    "OBSERVATION:\n",
    "抱歉，没有找到关于“渡轮”的信息。",
    "订单 1003 不存在",
    "查询结果为空",
    "暂无数据",
    "共找到 0 条结果",
    {"ferries": [], "took_ms": 12},
    {"ferries": [], "search_time_seconds": 0.2},
    {"startAt": 0, "maxResults": 50, "total": 0, "issues": []},
    {"warning": "No results found."},
    "There are no ferries on that date.",
    "搜索不到相关商品",
    "沒有找到相關資料",
    {"results": [], "duration": 0.12},
    "You have no reminders.",
    {"code": 0, "data": {"records": [], "current": 1, "size": 10, "total": 0}},
    "The table has no rows.",
    "该日期没有可用的航班",
    "Output:\n",
    "## Search results\n\nNo results.",
    "<results>\n</results>",
]

GOOD = [
    0,
    False,
    {"status": "sent"},
    {"status": "sent", "cc": []},
    {"success": True},
    {"code": 0, "msg": "删除成功", "data": None},
    {"errcode": 0, "errmsg": "ok"},
    {"valid": True, "errors": []},
    {"total": 45.5, "discounts": []},
    {"estimate": 3.1, "error": 0.02},
    {"code": 404, "meaning": "Not Found"},
    {"stdout": "", "stderr": "", "exit_code": 0},
    {"id": 7, "status": "failed", "amount": 12, "day": "Monday"},
    {"level": "ERROR", "message": "Failed to connect"},
    {"subject": "Upload failed"},
    {"title": "Help", "body": "Error: it will not start"},
    {"failed_payments": [{"id": 1, "error": "declined"}]},
    [{"id": 1, "status": "failed"}],
    mcp("Ferries leave hourly."),
    "2026-01-02 10:00:01 ERROR Failed to connect",
    "ERROR: disk is full\nINFO: cleaned up",
    "1. Error: ENOENT explained\n2. Failed to fetch, and why",
    "Error handling in Python: a guide",
    "Error rate: 0.2%",
    "Standard error: 0.03",
    "ValueError is raised when an argument has the wrong value.",
    "3 tests failed, 40 passed.",
    "The harvest failed in 1845 and again in 1846.",
    "No vulnerabilities found.",
    "No visa is required for stays under 90 days.",
    "No exact match found, but here are two that are close: A, B",
    "Timeout: 30 s",
    "Failed: 0, Passed: 12",
    "第一次支付失败，重试后成功。",
    {"code": "SAVE10", "discount": 10, "message": "Applied"},
    "Cannot Buy My Soul is an album.",
    "<html><head><title>Fixing a 502 Bad Gateway</title></head></html>",
    "错误处理是编程的基础。",
    "失败是成功之母。",
    "今日共有 3 笔失败，其余成功。",
    "扫描完成，没有发现错误。",
    "无法律风险。",
    {"sent": True, "bounced": []},
    {"id": 7, "subject": "Hello", "sent": False},
    "Invalid entries removed: 4",
    "Unknown Pleasures is an album.",
    "A visa is required.",
    "The window seat is not available.",
    "Insufficient sleep is linked to obesity.",
    "The server is busy between 9 and 11.",
    "Please provide a photo ID at check-in.",
    {"updated": False, "message": "Already up to date"},
    "There are no fees for this transfer.",
    "错误码 404 表示页面不存在",
    "《无法触碰》是一部电影",
    {"status": 0, "message": "ok", "result": {"city": "Oslo"}},
    {"code": "SAVE20", "message": "Coupon applied"},
    "<returncode>0</returncode>\n<output>\n</output>",
    "<returncode>0</returncode>\n<output>\nTraceback (most recent call last):\n</output>",
    "An exit code of 1 means a general error.",
    "Take exit 12.",
    [{"url": "a", "error": "timeout"}, {"url": "b", "text": "Ferries leave hourly."}],
    {"bill": "B1", "from": "May", "to": "June", "due": "July", "total_due": 0, "line_items": []},
]


@pytest.mark.parametrize(
    ("value", "outcome"),
    [
        (value, outcome)
        for outcome, values in (("error", FAILED), ("empty", EMPTY), ("ok", GOOD))
        for value in values
    ],
    ids=ascii,
)
def test_a_result_reads_the_same_however_it_is_wrapped(value, outcome):
    text = value if isinstance(value, str) else json.dumps(value)
    for form in (value, text, str(value), {"result": value}, mcp(text)):
        assert flag_of(form, ARGS).outcome == outcome, form
        assert classify(form, ARGS) in ("ok", outcome), form


FACTS = [
    ({"error": "timeout"}, "error"),
    ({"status": "error", "error_message": "no key"}, "error"),
    ({"success": False}, "error"),
    ({"stdout": "", "exit_code": 2}, "error"),
    (mcp("boom", isError=True), "error"),
    ("[TOOL_ERROR] boom", "error"),
    (None, "empty"),
    ({"query": "ferry", "orders": [], "count": 0}, "empty"),
    ({"code": 0, "msg": "success", "data": {"list": [], "total": 0}}, "empty"),
]
WORDINGS = ["Error: no key", "No flights found.", {"status": "failed"}, {"status_code": 503}]


@pytest.mark.parametrize(("value", "outcome"), FACTS, ids=ascii)
def test_what_a_result_declares_is_a_fact(value, outcome):
    assert classify(value, ARGS) == outcome
    assert not flag_of(value, ARGS).is_guess


@pytest.mark.parametrize("value", WORDINGS, ids=ascii)
def test_what_a_result_suggests_is_only_a_guess(value):
    assert classify(value, ARGS) == "ok"
    assert flag_of(value, ARGS).is_guess


@pytest.mark.parametrize(
    ("texts", "more", "outcome"),
    [
        (["It's down"], {"is_error": True}, "error"),
        (["Error: no key"], {}, "error"),
        (["[]"], {}, "empty"),
        ([], {}, "empty"),
        ([], {"structured_content": {"ferries": 2}}, "ok"),
        (["The flag reads is_error=True"], {}, "ok"),
    ],
)
def test_an_mcp_result_is_read_from_its_printed_form(texts, more, outcome):
    from mcp.types import CallToolResult, TextContent

    result = CallToolResult(content=[TextContent(type="text", text=t) for t in texts], **more)
    assert flag_of(str(result), ARGS).outcome == flag_of(repr(result), ARGS).outcome == outcome


def test_each_row_of_the_table_is_what_catches_its_example(monkeypatch):
    for reason, rows in GUESSES.items():
        for example, test in rows.items():
            monkeypatch.setattr("webui.insights.flags.guesses.GUESSES", {reason: {example: test}})
            assert flag_of(example, {})[1:] == (reason, True), example


def stored(tool, value, **more):
    more = {"outcome": classify(value, {})} | more
    if more["outcome"] == "empty":
        more.setdefault("reason", "blank")
    return Observation(call_id="1", tool=tool, text=str(value), value=value, **more)


@pytest.mark.parametrize(
    ("observation", "flag"),
    [
        (stored("send_email", None), ("ok", "blank")),
        (stored("send_email", "{}"), ("ok", "blank")),
        (stored("find_email", None), ("empty", "blank")),
        (stored("ping", None, acts=True), ("ok", "blank")),
        (stored("book_of", None, acts=False), ("empty", "blank")),
        (stored("send_email", "", origin="injected"), ("empty", "blank")),
        (stored("look", "Error: x", reason="own_rule"), ("ok", "own_rule")),
        (stored("look", "fine", outcome="error", reason="protocol"), ("error", "protocol")),
        (stored("look", FAILED[0], outcome=None), (None, None)),
    ],
)
def test_a_flag_heeds_what_is_known_of_the_tool(observation, flag):
    shown = flagged(observation)
    assert (shown.outcome, shown.reason) == flag
    assert flagged(shown) is shown


def test_a_guess_that_an_earlier_release_stored_is_made_again():
    coupon = {"code": "SAVE20", "message": "Coupon applied"}
    assert flagged(stored("apply", coupon, outcome="error", reason="error_code")).outcome == "ok"
    assert flagged(stored("look", "Failed to", outcome="error", reason="failed_status")).reason == (
        "failed_status"
    )


def test_a_huge_result_is_read_by_its_opening():
    filler = "x" * 1_000_000
    assert flag_of(json.dumps({"error": filler}), {}).outcome == "error"
    assert flag_of(f"Error: {filler}", {}).outcome == "error"
    assert flag_of(f"{filler}\nError: x", {}).outcome == "ok"
    assert flag_of("[" * 40_000, {}).outcome == "ok"


NAMES = st.sampled_from(["error", "status", "code", "message", "result", "content", "count", "a"])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
        max_leaves=8,
    )
)
def test_any_data_has_an_outcome(value):
    assert flag_of(value, ARGS).outcome in ("ok", "empty", "error")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_reason_has_words(language):
    assert {f"observations.reason.{each}" for each in get_args(Reason)} <= set(catalogue(language))
