"""What the user has typed, pasted or attached is not dropped, and no wait is without a way out."""

import json
import re
import sqlite3
from contextlib import closing

from tests.support.expecting import expect
from tests.support.provider import Gate, Reply

CSV = {"name": "笔记.csv", "mimeType": "text/csv", "buffer": b"size,count\nL,7\n"}
UNTIL_KEPT = "async () => { while (!(await turnscope.keptFiles.read()).length); }"


async def test_attachments_outlast_a_reload_and_a_rewind(tab, shop):
    shop.provider.queue("One", "Two")
    await tab.open(shop, app="shop")
    await tab.get("attach-input").set_input_files([CSV])
    await tab.page.evaluate(UNTIL_KEPT)
    await tab.reload()
    await expect(tab.get("attached")).to_have_text("笔记.csv ✕")
    await tab.send("First")
    await tab.reload()
    await tab.get("composer").fill("Half a thought")
    await expect(tab.get("attached")).to_have_count(0)

    await tab.get("chat.rewind").click()
    await tab.get("confirm").click()
    await expect(tab.get("composer")).to_have_value("First\n\nHalf a thought")
    await expect(tab.get("attached")).to_have_text("笔记.csv ✕")
    await tab.get("send").click()
    await expect(tab.get("chat")).to_contain_text("Two")
    assert json.dumps(shop.provider.requests[-1]).count("L,7") == 1


async def test_a_large_paste_is_taken_or_refused_in_words(tab, shop):
    await tab.open(shop, app="shop")
    await tab.show_panel("state")
    await tab.get("state-edit").click()
    await tab.get("state-json").focus()
    await tab.page.keyboard.insert_text("x" * 8_000_001)
    await expect(tab.page.locator(".toast")).to_contain_text("Nothing was pasted")
    await tab.page.keyboard.insert_text(json.dumps({"notes": "word " * 230_000}))
    await tab.get("state-save").click()
    await expect(tab.page).to_have_url(re.compile("session="))
    path = f"/apps/shop/users/{tab.user}/sessions/{tab.query['session']}"
    stored = await (await tab.page.request.get(shop.url + path)).json()
    assert stored["state"] == {"notes": "word " * 230_000}


async def test_a_slow_summary_is_named_and_can_be_skipped(tab, shop):
    long = "Many words. " * 40
    shop.provider.queue(long, long, Reply("A summary", gate=Gate(after=0)), "Three")
    shop.provider.respond = lambda body: "A summary"
    await tab.open(shop, app="forgetful")
    await tab.send("First")
    await tab.send("Second", wait=False)
    await expect(tab.get("summarising")).to_contain_text("Summarising")
    await tab.send("Third", wait=False)
    await expect(tab.get("summarising")).to_contain_text("after the summary")
    await tab.shot("summarising")
    await tab.get("stop").click()
    await expect(tab.get("chat")).to_contain_text("Three")
    await expect(tab.get("summarising")).to_have_count(0)


async def test_an_answer_that_cannot_be_stored_stays_on_screen(tab, shop):
    shop.provider.queue(Reply("The whole answer.", gate=(gate := Gate(after=1))))
    await tab.open(shop, app="team")
    await tab.send("Hi", wait=False)
    await gate.wait()
    with closing(sqlite3.connect(shop.folder / "team/.turnscope/sessions.db")) as database:
        refusal = "SELECT RAISE(ABORT, 'no room')"
        database.execute(f"CREATE TRIGGER full BEFORE INSERT ON entries BEGIN {refusal}; END")
        try:
            gate.open()
            await expect(tab.get("problem")).to_contain_text("no room")
            await tab.reload()
            await expect(tab.get("streaming")).to_contain_text("The whole answer.")
            await tab.shot("unstored")
        finally:
            database.execute("DROP TRIGGER full")
    await expect(tab.get("error")).to_contain_text("no room")
    await expect(tab.get("reply")).to_have_text("The whole answer.")
    await expect(tab.get("problem")).to_have_count(0)
