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
    "weather": (
        200,
        {
            "answer_box": {
                "type": "weather_result",
                "temperature": "14",
                "unit": "Celsius",
                "thumbnail": "https://a.test/sun.png",
                "forecast": [{"day": "Friday", "thumbnail": "https://a.test/rain.png"}],
            }
        },
    ),
    "boxes": (
        200,
        {
            "answer_box": [{"type": "calculator_result", "result": 0}],
            "answer_box_list": [{"title": "Acme", "price": 12.5, "currency": "EUR"}],
            "sports_results": {"title": "Brann", "games": [{"score": "2-1"}]},
            "knowledge_graph": {"title": "Bergen", "founded": "1070", "founded_links": [{}]},
        },
    ),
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
        yield
        server.shutdown()


def test_serpapi_results(serpapi):
    assert (
        search("泰山 海拔") == "[1] Answer (Google)\n1545 米\n\n[2] 泰山 (https://a.test)\n五岳之首"
    )


def test_every_kind_of_answer_box_is_read(serpapi):
    assert search("weather") == (
        '[1] Answer (Google)\ntemperature: 14\nunit: Celsius\nforecast: [{"day": "Friday"}]'
    )
    assert search("boxes").split("\n\n") == [
        "[1] Answer (Google)\n0",
        "[2] Acme (Google)\nprice: 12.5\ncurrency: EUR",
        '[3] Brann (Google)\ngames: [{"score": "2-1"}]',
        "[4] Bergen (Google)\nfounded: 1070",
    ]


def test_the_client_of_model_calls_is_used_and_logs_no_key(serpapi, caplog):
    with caplog.at_level("DEBUG"):
        search("weather")
    assert "httpx2" in {record.name for record in caplog.records}
    assert KEY not in caplog.text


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


class Engine(BaseHTTPRequestHandler):
    """Answers each engine with the status that the query gives it, as in `web=429 wiki=200`."""

    def do_GET(self):
        address = urlsplit(self.path)
        query = parse_qs(address.query)["q"][0]
        statuses = dict(word.split("=") for word in query.split() if "=" in word)
        if (status := statuses.get(address.path[1:], "200")) == "hang-up":
            return
        self.send_response(int(status))
        self.end_headers()
        hit = '<p><a href="https://a.test">Tides</a><i>High tides at noon</i></p>'
        self.wfile.write(f"<html>{hit if query == 'tides' else 'Sorry'}</html>".encode())


@pytest.fixture
def engines(monkeypatch):
    """The real package runs, with engines on this machine in place of those on the web."""
    ddgs = pytest.importorskip("ddgs.ddgs")

    class Local(ddgs.BaseSearchEngine):
        category, search_method, items_xpath = "text", "GET", "//p"
        elements_xpath = {"title": "a/text()", "href": "a/@href", "body": "i/text()"}

        def build_payload(self, query, **options):
            return {"q": query}

    with HTTPServer(("127.0.0.1", 0), Engine) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        local = {
            name: type(
                name, (Local,), {"name": name, "provider": name, "search_url": f"{url}/{name}"}
            )
            for name in ("wikipedia", "grokipedia", "one", "two")
        }
        monkeypatch.setitem(ddgs.ENGINES, "text", local)
        monkeypatch.delenv("SERPAPI_API_KEY", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        server.shutdown()


def test_the_keyless_back_end(engines):
    assert search("tides") == "[1] Tides (https://a.test)\nHigh tides at noon"
    assert search("nothing") == search("one=429") == ""
    assert search("one=hang-up two=hang-up").startswith("[TOOL_ERROR] Web search failed")


@pytest.mark.parametrize("encyclopedias", ["", "wikipedia=429 grokipedia=429"])
def test_engines_that_all_refuse_are_an_error_not_an_empty_result(engines, encyclopedias):
    assert search(f"one=429 two=202 {encyclopedias}") == (
        "[TOOL_ERROR] Web search failed: every search engine refused (one 429, two 202). "
        "Try later, or set SERPAPI_API_KEY."
    )
