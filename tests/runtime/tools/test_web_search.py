import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from webui.log.classify import classify
from webui.runtime.tools import web_search
from webui.runtime.tools.web_search import search

KEY = "planted-key"
PAGES = {
    "泰山 海拔": (
        200,
        {
            "answer_box": {"answer": "1545 米"},
            "organic_results": [{"title": "泰山", "link": "https://a.test", "snippet": "五岳之首"}],
        },
    ),
    "nothing": (200, {"search_metadata": {"status": "Success"}, "error": "No results."}),
    "refused": (401, {"error": f"Invalid API key {KEY}."}),
    "html": (502, None),
}


class SerpApi(BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        assert query["api_key"] == [KEY]
        status, page = PAGES[query["q"][0]]
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode() if page else b"<html>Bad gateway</html>")


@pytest.fixture
def serpapi(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), SerpApi) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(web_search, "SERPAPI_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SERPAPI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        server.shutdown()


def test_serpapi_results(serpapi):
    assert (
        search("泰山 海拔") == "[1] Answer (Google)\n1545 米\n\n[2] 泰山 (https://a.test)\n五岳之首"
    )


def test_finding_nothing_is_empty_not_an_error(serpapi):
    assert classify(search("nothing"), {}) == "empty"


def test_failures_are_errors_and_never_hold_the_key(serpapi):
    assert search("refused") == (
        "[TOOL_ERROR] SerpApi answered 401: Invalid API key ***. Check SERPAPI_API_KEY."
    )
    assert search("html").startswith("[TOOL_ERROR] SerpApi gave no usable reply")


def test_with_no_back_end_the_call_gives_both_remedies(monkeypatch):
    monkeypatch.setenv("SERPAPI_API_KEY", " ")
    monkeypatch.setitem(sys.modules, "ddgs", None)
    result = search("anything")
    assert classify(result, {}) == "error"
    assert "SERPAPI_API_KEY" in result and "pip install ddgs" in result


def test_the_keyless_back_end(monkeypatch):
    """The real package runs, with one engine of ours in place of those on the web."""
    ddgs = pytest.importorskip("ddgs.ddgs")
    from ddgs.results import TextResult

    class Engine:
        name = provider = "test"

        def search(self, query, **options):
            if query == "broken":
                raise OSError("connection reset")
            hit = TextResult(title="Tides", href="https://a.test", body="High tides at noon")
            return [hit] if query == "tides" else []

    monkeypatch.delenv("SERPAPI_API_KEY", raising=False)
    monkeypatch.setattr(ddgs.DDGS, "_get_engines", lambda *_: [Engine()])
    assert search("tides") == "[1] Tides (https://a.test)\nHigh tides at noon"
    assert search("nothing") == ""
    assert search("broken").startswith("[TOOL_ERROR] Web search failed: connection reset")
