"""The routes that run no turn."""

import json
import re
from pathlib import Path

import pytest

EXPORT = Path(__file__).parents[2] / "fixtures" / "adk-api" / "session_export.json"


def test_about_the_server(client):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/version").json()["language"] == "python"
    assert client.get("/list-apps").json() == ["broken", "full", "leaky"]


def test_the_docs_load_only_from_this_server(client):
    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", client.get("/docs").text)
    addresses.remove("data:,")
    assert len(addresses) == 3
    for address in addresses:
        assert address.startswith(("docs/", "openapi.json"))
        assert client.get(address).status_code == 200
    assert {"/run", "/run_sse", "/list-apps"} < client.get("/openapi.json").json()["paths"].keys()


def test_a_sessions_life(client, sessions, user):
    created = client.post(sessions, json={"sessionId": "订单", "state": {"a": None}}).json()
    assert created.pop("lastUpdateTime") > 0
    expected = {"id": "订单", "appName": "full", "userId": user, "state": {"a": None}, "events": []}
    assert created == expected
    assert client.post(f"{sessions}/订单").status_code == 409

    patched = client.patch(f"{sessions}/订单", json={"stateDelta": {"b": 2}}).json()
    assert patched["state"] == {"a": None, "b": 2}
    assert client.get(f"{sessions}/订单").json() == patched
    assert client.get(sessions).json() == [{**patched, "events": []}]

    for _ in range(2):
        assert client.delete(f"{sessions}/订单").status_code == 200
    missing = client.get(f"{sessions}/订单")
    assert (missing.status_code, missing.json()["detail"][:17]) == (404, "Session not found")


def test_the_other_ways_to_create(client, sessions):
    assert client.post(sessions).json()["id"]
    assert client.post(f"{sessions}/s1", json={"a": 1}).json()["state"] == {"a": 1}
    assert client.post(sessions, json={"session_id": "s2"}).json()["id"] == "s2"


def test_creating_with_adks_events(client, sessions):
    events = json.loads(EXPORT.read_bytes())["events"]
    created = client.post(sessions, json={"state": {"a": 1}, "events": events}).json()
    assert created["state"] == {"a": 1, "last_city": "Paris"}
    details = [event.pop("turnscope") for event in created["events"]]
    assert created["events"] == events
    assert details[8]["summary"]["firstSeq"] == details[0]["seq"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ('{"state": []}', "state"),
        ('{"sessionId": "../x"}', "sessionId"),
        ('{"sesionId": "x"}', "sesionId"),
        ('{"events": [{"author": "a"}, {"content": 1}]}', "events[1].content"),
        ('{"state": {"a": "\\ud800"}}', "state.a"),
        ('{"state": {"a": ' + "[" * 70 + "]" * 70 + "}}", "state"),
        ("[" * 50_000, "body"),
        ("{", "body"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_request_names_the_field_and_creates_nothing(client, sessions, body, field):
    answer = client.post(sessions, content=body, headers={"content-type": "application/json"})
    assert answer.status_code == 422
    assert answer.json()["detail"][0]["msg"].startswith(f"{field}: ")
    assert client.get(sessions).json() == []


def test_an_unknown_app(client):
    answer = client.post("/apps/nope/users/u/sessions")
    assert answer.status_code == 404
    assert "broken, full" in answer.json()["detail"]


def test_artifacts(client, session):
    image = {"inlineData": {"data": "-_8w", "mimeType": "image/png"}}
    for version, part in enumerate([{"text": "草稿"}, image]):
        saved = client.post(f"{session}/artifacts", json={"filename": "a/b.png", "artifact": part})
        assert saved.json()["version"] == version

    file = f"{session}/artifacts/a/b.png"
    assert client.get(f"{session}/artifacts").json() == ["a/b.png"]
    assert client.get(f"{file}/versions").json() == [0, 1]
    assert client.get(file).json() == client.get(f"{file}/versions/latest").json() == image
    assert client.get(f"{file}?version=0").json() == {"text": "草稿"}
    assert client.get(f"{file}/versions/0").json() == {"text": "草稿"}
    assert client.get(f"{file}/versions/metadata").json()[1]["mimeType"] == "image/png"
    assert client.get(f"{file}/versions/2").status_code == 404
    assert client.get(f"{file}?version={10**30}").status_code == 422

    assert client.delete(file).status_code == 200
    assert client.get(file).status_code == 404


def test_apps_in_detail(client):
    broken, full, _ = client.get("/list-apps?detailed=true").json()["apps"]
    assert (full["name"], full["rootAgentName"]) == ("full", "concierge")
    assert "ZeroDivisionError" in broken["description"]


def test_one_version_of_an_artifact_is_described(client, session):
    for size in (1, 2):
        body = {"filename": "a/b", "artifact": {"text": "x"}, "customMetadata": {"size": size}}
        client.post(f"{session}/artifacts", json=body).raise_for_status()
    found = [client.get(f"{session}/artifacts/a/b/versions/{v}/metadata") for v in (0, "latest", 2)]
    assert [each.json().get("customMetadata") for each in found] == [{"size": 1}, {"size": 2}, None]


def test_a_body_without_its_content_type_is_told_so(client, sessions):
    refused = client.post(sessions, content=b'{"sessionId": "s"}')
    assert (refused.status_code, "Content-Type" in refused.text) == (422, True)


def test_options_for_a_cloud_session_service_are_accepted(client, sessions):
    created = client.post(sessions, json={"state": {"a": 1}, "options": {"ttl": "60s"}})
    assert (created.status_code, created.json()["state"]["a"]) == (200, 1)
