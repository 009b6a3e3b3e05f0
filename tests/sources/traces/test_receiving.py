"""The routes and the command, with real exporters."""

import gzip
import json
import re
import urllib.error
import urllib.request

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import SpanExportResult

from tests.support.provider import Reply, call
from tests.support.server import python, served, turnscope, wait_until, write_files
from tests.support.traces import ANSWER, QUESTION, Recorder, as_json, as_protobuf, clerk_spans
from webui.sources.traces import sessions

JSON, PROTOBUF = "application/json", "application/x-protobuf"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

ADK_PROGRAM = """
import asyncio, os
from opentelemetry import _logs, trace
from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk._logs import LoggerProvider, export as log_export
from opentelemetry.sdk.trace import TracerProvider, export
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

spans, logs = InMemorySpanExporter(), log_export.InMemoryLogRecordExporter()
trace.set_tracer_provider(tracing := TracerProvider())
tracing.add_span_processor(export.SimpleSpanProcessor(spans))
_logs.set_logger_provider(logging := LoggerProvider())
logging.add_log_record_processor(log_export.SimpleLogRecordProcessor(logs))

from google.adk.agents import LlmAgent
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner

def lookup(item: str):
    "Looks up a price."
    return []

agent = LlmAgent(name="clerk", model=OpenAILlm(model="m"), tools=[lookup])
asyncio.run(InMemoryRunner(agent).run_debug(os.environ["QUESTION"], quiet=True))
open("spans.pb", "wb").write(encode_spans(spans.get_finished_spans()).SerializeToString())
open("logs.pb", "wb").write(encode_logs(logs.get_finished_logs()).SerializeToString())
"""


def post(url, body, media_type=PROTOBUF, **headers):
    request = urllib.request.Request(url, body, {"content-type": media_type, **headers})
    try:
        with DIRECT.open(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()


def answers(server, app):
    """The last text of each session, through ADK's API."""

    def get(path):
        with DIRECT.open(f"{server.url}/apps/{app}/users/user/sessions{path}") as response:
            return json.load(response)

    sessions = (get(f"/{each['id']}") for each in get(""))
    return [
        each["events"][-1].get("content", {}).get("parts", [{}])[0].get("text") for each in sessions
    ]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served("web", tmp_path_factory.mktemp("empty", numbered=False)) as server:
        yield server


async def test_an_empty_folder_receives_protobuf_and_chunked_json(server, provider):
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", compression=Compression.Gzip)
    assert exporter.export(await clerk_spans(provider)) is SpanExportResult.SUCCESS
    chunks = iter([as_json(await clerk_spans(provider))])
    assert post(f"{server.url}/v1/traces", chunks, f"{JSON}; charset=utf-8") == (200, b"{}")
    wait_until(lambda: answers(server, "empty") == [ANSWER, ANSWER])


def one_span(**fields):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [fields]}]}]}).encode()


@pytest.mark.parametrize(
    ("body", "media_type", "headers", "status", "words"),
    [
        (b"\xff\xff", PROTOBUF, {}, 400, b"not an OTLP export"),
        (b'{"resourceSpans": [', JSON, {}, 400, b"line 1, column 20"),
        (b'{"events": []}', JSON, {}, 400, b"resourceSpans"),
        (one_span(name="a", startTimeUnixNano="noon"), JSON, {}, 400, b"startTimeUnixNano"),
        (one_span(name="a", traceId="12"), JSON, {}, 400, b"32 hexadecimal digits"),
        (b"[" * 100_000, JSON, {}, 400, b"not OTLP JSON"),
        (b"{}", "text/plain", {}, 415, b"Content-Type"),
        (b"{}", JSON, {"content-encoding": "gzip"}, 400, b"gzip"),
        (gzip.compress(bytes(2**26), 1), PROTOBUF, {"content-encoding": "gzip"}, 413, b"32 MB"),
        (b"{}", JSON, {"origin": "http://other.example"}, 403, b"another site"),
        (b"{}", JSON, {"x-forwarded-for": "192.0.2.1"}, 401, b"access token"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_what_is_refused_says_why(server, body, media_type, headers, status, words):
    answer = post(f"{server.url}/v1/traces", body, media_type, **headers)
    assert answer[0] == status and words in answer[1]


def test_logs_join_their_spans_across_a_kill_and_in_either_order(provider, tmp_path):
    provider.queue(Reply(calls=[call("lookup", item="ticket")]), Reply(ANSWER))
    env = {
        "OPENAI_BASE_URL": provider.url,
        "OPENAI_API_KEY": provider.key,
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true",
        "QUESTION": QUESTION,
    }
    write_files(tmp_path, {"program.py": ADK_PROGRAM, "killed/.keep": "", "imported/.keep": ""})
    ran = python("program.py", cwd=tmp_path, env=env)
    assert ran.returncode == 0, ran.stderr

    with served("web", tmp_path / "killed") as server:
        assert post(f"{server.url}/v1/logs", (tmp_path / "logs.pb").read_bytes())[0] == 200
        assert post(f"{server.url}/v1/traces", (tmp_path / "spans.pb").read_bytes())[0] == 200
        server.process.kill()
    with served("web", tmp_path / "killed") as server:
        wait_until(lambda: answers(server, "killed") == [ANSWER])

    ids = [turnscope("import", "imported", f, cwd=tmp_path).stdout for f in ("spans.pb", "logs.pb")]
    assert ids[0] == ids[1]
    shown = turnscope("show", "imported", ids[0].strip(), "--json", cwd=tmp_path)
    [turn] = json.loads(shown.stdout)["turns"]
    assert (turn["user"], turn["verdict"]) == (QUESTION, "unverified")
    assert [(each["tool"], each["outcome"]) for each in turn["calls"]] == [("lookup", "empty")]


@pytest.mark.parametrize("has_data_dir", [False, True])
@pytest.mark.parametrize("files", [None, {"a/agent.py": "", "b/agent.py": ""}])
async def test_among_apps_traces_have_a_project_that_lasts(files, has_data_dir, host_of, tmp_path):
    options = {"data_dir": tmp_path / "data" if has_data_dir else None}
    host = host_of(files, **options)
    apps = set(host.projects)
    project = host.trace_project()
    await project.create_session()
    assert project.name not in apps
    assert len(await host_of(files, **options).project(project.name).list_sessions("user")) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_collectors_file_of_lines_imports_however_it_was_saved(encoding, provider, read):
    lines = [as_json([each]).decode() for each in await clerk_spans(provider)]
    [[turn]] = await read("\r\n".join(lines).encode(encoding))
    assert turn["answer"] == ANSWER


async def test_a_broken_file_is_refused_whole(provider, read, project):
    spans = await clerk_spans(provider)
    for broken in (as_json(spans) + b"\n{", as_protobuf(spans)[:-9]):
        with pytest.raises(ValueError, match="cannot be imported"):
            await read(broken)
    assert await read() == []


async def test_a_long_conversation_that_comes_newest_first_is_not_read_over_and_over(
    read, monkeypatch
):
    recorder, questions = Recorder(), [f"Question {number}" for number in range(1400)]
    for question in questions:
        about = {"openinference.span.kind": "AGENT", "session.id": "one", "input.value": question}
        with recorder.span("clerk", about | {"output.value": "Yes."}):
            pass
    parsed, parse = [], sessions._parse
    monkeypatch.setattr(sessions, "_parse", lambda stored: parsed.extend(stored) or parse(stored))
    [turns] = await read(as_json(recorder.spans[::-1]))
    assert re.findall(r"Question \d+", str(turns)) == questions
    assert len(parsed) < 3 * len(questions)
