"""What release 0.2.0 stored opens whole. It is all in `stored/0.2.0/`; never edit it.

- `data/shop` is the database of release 0.1.0, after 0.2.0 had migrated it, run a table of two
  cases twice, and added the session `attached`. `exports/` has its `original` and `fork`.
- `desk` is a watched program. Its sessions are `exports/watched.json`, which is also its saved
  test, and `exports/corrected.json`, whose one result the user marked as a failure.

Only the token in `address.yaml` was changed afterwards.
"""

import json
import os
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from tests.released.files import STORED, lost, read_json
from tests.support.server import served, turnscope, wait_until
from webui.lab.evals.batch import Batch
from webui.log import Event
from webui.log.content import Blob
from webui.sources.imports import export_session, import_session

RELEASE = STORED / "0.2.0"


@pytest.fixture
def apps(tmp_path):
    """Copies both apps, with their data in its usual place."""
    for name, code in {"shop": STORED / "shop", "desk": RELEASE / "desk"}.items():
        shutil.copytree(code, tmp_path / "apps" / name)
        shutil.copytree(RELEASE / "data" / name, tmp_path / "apps" / name / ".turnscope")
    return tmp_path / "apps"


@pytest.fixture
def host(apps, host_of):
    return host_of({"notes.txt": ""})


def released(name):
    export = read_json(RELEASE / f"exports/{name}.json")
    del export["version"]
    return export


async def exported(project, user_id, session_id):
    key = project.session(user_id, session_id).store_key
    return json.loads(await export_session(project.store, key))


@pytest.mark.parametrize("name", ["original", "fork", "watched", "corrected"])
async def test_a_session_and_its_export_hold_all_that_they_did(host, name):
    then = released(name)
    project = host.project(then["appName"])
    assert lost(then, await exported(project, "user", then["id"])) == []

    file = (RELEASE / f"exports/{name}.json").read_bytes()
    await import_session(project.store, file, app_name=then["appName"], user_id="ann")
    assert lost(then | {"userId": "ann"}, await exported(project, "ann", then["id"])) == []


@pytest.mark.parametrize("name", ["original", "fork"])
async def test_an_export_of_the_first_release_gains_what_this_release_read_into_it(host, name):
    project, file = host.project("shop"), (STORED / f"exports/{name}.json").read_bytes()
    await import_session(project.store, file, app_name="shop", user_id="ann")
    assert lost(released(name)["log"], (await exported(project, "ann", name))["log"]) == []


async def test_the_migration_drops_the_indexes_on_json(host, apps):
    def indexes():
        with closing(sqlite3.connect(apps / "shop/.turnscope/sessions.db")) as db:
            return db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%instr(%'").fetchall()

    assert indexes()
    await host.project("shop").session("user", "fork").require()
    assert indexes() == []


async def test_a_large_attachment_and_the_request_that_held_it(host):
    session, text = host.project("shop").session("user", "attached"), "tea,12\n" * 15_000
    message, answer = (each for each in await session.read() if getattr(each, "text", None))
    assert message.content.parts[1].inline_data.data == text.encode()
    request = await session.project.store.request(session.store_key, answer.seq)
    assert json.dumps(text.strip())[1:-1] in json.dumps(request)


async def test_a_table_of_runs(host):
    (table,) = await host.project("shop").jobs.history(Batch, "user")
    assert [trial.state for trial in table.tasks] == ["done"] * 4


def change_as_released(apps, statement, *values):
    with closing(sqlite3.connect(apps / "shop/.turnscope/sessions.db")) as db, db:
        db.execute(statement, values)


async def test_a_run_whose_checks_were_not_applied_no_longer_passes(host, apps):
    checks = "json_set(body, '$.cases[0].not_applied', json_array('safety_v1'))"
    change_as_released(apps, f"UPDATE jobs SET body = {checks}")
    project = host.project("shop")
    (table,) = await project.jobs.history(Batch, "user")
    assert [trial.status for trial in table.tasks] == ["unchecked", "failed"] * 2
    assert (await table.result(project, table.tasks[0])).status == "unchecked"


async def test_attachments_and_escaped_text_are_found(host, apps):
    escaped = json.dumps("多云转晴")
    change_as_released(
        apps,
        "UPDATE entries SET search_text = ?1, body = json_set(body, '$.content.parts[0].text', ?1) "
        "WHERE search_text LIKE 'noted%'",
        escaped,
    )
    project = host.project("shop")
    for query in "prices.csv", "tea,12", "多云":
        hits = await project.store.search(project.storage_name, "user", query)
        assert "attached" in [hit.info.id for hit in hits], query


async def test_faults_and_stepping(host):
    controls = host.project("shop").controls("user")
    assert [(fault.tool, fault.kind) for fault in controls.faults] == [("lookup", "empty")]
    assert controls.stops_before("lookup") and not controls.stops_before("refund")


async def test_corrected_flags(host):
    project = host.project("desk")
    log = await project.session("user", released("corrected")["id"]).read()
    events = [entry for entry in log if isinstance(entry, Event)]
    (result,) = (each for event in events for each in event.turnscope.observations or ())
    assert (result.text, result.outcome) == ("The till is shut.", "error")
    assert ("* is not stocked.", "empty") in [
        (each.text, each.outcome) for each in project.corrections.read()
    ]


def test_a_saved_test_of_a_watched_program_passes_on_its_recording(apps):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = turnscope("eval", apps / "desk", env={"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr
    assert (apps / "desk/ran.txt").read_text() == "price\n" * 2


def test_the_standing_address_stays_the_same(apps, provider):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    file = apps / "desk/.turnscope/address.yaml"
    file.write_text(file.read_text().replace("36865", str(port)))
    provider.queue("Hello.")
    with served("watch", cwd=apps / "desk", env={"OPENAI_BASE_URL": provider.url}) as server:
        wait_until(lambda: "For your service" in server.output)
        address = f"http://127.0.0.1:{port}/not-a-real-token/openai_base_url/v1/chat/completions"
        body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
        assert "Hello." in httpx2.post(address, json=body, trust_env=False).text


async def test_a_gbk_attachment_with_a_short_heading_is_still_read(host, apps):
    text = "商品,价格\n" + "".join(f"item{n},{n}.5\n" for n in range(300)) + "合计,4817\n"
    assert Blob(data=text.encode("gbk"), mime_type="text/plain").as_text() is None
    change_as_released(apps, "UPDATE files SET body = ?", text.encode("gbk"))
    log = await host.project("shop").session("user", "attached").read()
    message = next(each for each in log if isinstance(each, Event))
    assert message.content.parts[1].inline_data.as_text() == text
