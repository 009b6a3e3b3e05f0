import base64
import re

from tests.support.expecting import expect
from tests.support.provider import Gate, Reply, call, error
from webui.base.limits import MAX_MESSAGE_CHARS, MAX_UPLOAD_BYTES

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


def asked(shop):
    return shop.provider.requests[-1]["messages"][-1]["content"]


async def test_a_reply_streams_as_markdown_and_a_second_tab_follows(tab, new_tab, shop):
    gate = Gate(after=4)
    chunks = ["# One\n\n", "**two**\n\n", "three\n\n", "```python\ndef four", "(): ...\n```"]
    shop.provider.queue(Reply(chunks, reasoning="Let me count.", gate=gate))
    await tab.open(shop, app="shop")
    await tab.send("Count", wait=False)
    await expect(tab.get("streaming").locator("strong")).to_have_text("two")
    await expect(tab.get("streaming").locator(".code .k")).to_have_text("def")

    await tab.reload()
    other = await new_tab()
    await other.open(shop, **tab.query)
    for each in tab, other:
        await expect(each.get("streaming").locator(".prose")).to_have_text("One two three def four")
    gate.open()
    for each in tab, other:
        await expect(each.get("reply").locator(".prose")).to_have_text(
            "One two three def four(): ..."
        )
        await expect(each.get("streaming")).to_have_count(0)
    await expect(tab.page.get_by_text("Let me count.")).to_be_hidden()
    await tab.get("reasoning").locator("summary").click()
    await expect(tab.page.get_by_text("Let me count.")).to_be_visible()


async def test_stop_keeps_the_partial_text_and_a_second_message_is_kept_back(tab, shop):
    shop.provider.queue(Reply(["So far", " and more"], gate=Gate(after=1)))
    await tab.open(shop, app="shop")
    await tab.send("Go", wait=False)
    await expect(tab.get("streaming")).to_contain_text("So far")
    await tab.send("Next", wait=False)
    await expect(tab.get("composer-problem")).to_contain_text("running a turn")
    await tab.get("stop").click()
    await expect(tab.get("stopped")).to_be_visible()
    await expect(tab.get("reply")).to_have_text("So far cut short by Stop")
    await expect(tab.get("composer")).to_have_value("Next")


async def test_enter_sends_except_with_shift_or_while_composing(tab, shop):
    shop.provider.queue("好")
    await tab.open(shop, app="shop")
    await tab.get("composer").fill("你好")
    await tab.get("composer").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await tab.get("composer").press("Shift+Enter")
    await tab.page.keyboard.insert_text("世界")
    await tab.get("composer").press("Enter")
    await tab.turn_ended()
    assert asked(shop) == "你好\n世界"


async def test_an_error_shows_its_remedy_and_retry_repeats_no_tool(tab, shop):
    shop.provider.queue(call("price", item="tea"), error(401, "Bad key"), "It costs 42.")
    await tab.open(shop, app="shop")
    await tab.send("Tea?")
    await expect(tab.get("error")).to_contain_text("Bad key")
    await expect(tab.get("remedy")).to_contain_text("key")
    await tab.shot("ui-error")
    await tab.get("common.retry").click()
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "matched")
    await expect(tab.get("observation")).to_have_count(1)
    await expect(tab.get("common.retry")).to_have_count(0)


async def test_a_wait_counts_down_and_stop_ends_it(tab, shop):
    shop.provider.queue(error(429, "Slow down", headers={"retry-after": "100"}))
    await tab.open(shop, app="shop")
    await tab.send("Hi", wait=False)
    await expect(tab.get("retry")).to_contain_text(
        re.compile(r"\(429\).*Attempt 2 .* in \d+ s", re.S)
    )
    await expect(tab.get("countdown")).not_to_have_text(await tab.get("countdown").inner_text())
    await tab.page.keyboard.press("Escape")
    await expect(tab.get("stopped")).to_be_visible()
    await expect(tab.get("countdown")).to_have_count(0)


async def test_a_retried_stream_shows_its_text_once(tab, shop):
    gate = Gate(after=2)
    shop.provider.queue(
        Reply(["Hello", "!"], cut_after=1), Reply(["Hello", " again", "!"], gate=gate)
    )
    await tab.open(shop, app="shop")
    await tab.send("Hi", wait=False)
    await expect(tab.get("streaming").locator(".prose")).to_have_text(["Hello again"])
    gate.open()
    await expect(tab.get("retry")).to_contain_text("attempt 2 succeeded")


async def test_an_adapted_parameter_a_cut_reply_and_the_apps_warning_show(tab, shop):
    refusal = error(400, "invalid temperature: only 1 is allowed for this model")
    shop.provider.queue(refusal, Reply("It began", finish="length"))
    await tab.open(shop, app="warm")
    await expect(tab.get("app-warning")).to_contain_text("other_name")
    await tab.send("Hi")
    await expect(tab.get("adapted")).to_contain_text("temperature")
    await expect(tab.get("timeline").locator("[data-kind=adapted]")).to_be_visible()
    await expect(tab.get("cut")).to_have_text("cut by the token limit")


async def test_a_broken_app_shows_file_and_line_and_keeps_the_message(tab, shop):
    await tab.open(shop, app="wrecked")
    await expect(tab.get("app-error")).to_contain_text("agent.py, line 1")
    await tab.send("Hello?", wait=False)
    await expect(tab.get("composer-problem")).to_contain_text("a_package_that_is_not_there")
    await expect(tab.get("composer")).to_have_value("Hello?")
    await tab.shot("ui-broken")
    await tab.get("app-picker").click()
    await tab.get("app-shop").click()
    await expect(tab.get("app-error")).to_have_count(0)
    shop.provider.queue("Yes")
    await tab.send("Hello?")
    await expect(tab.get("reply")).to_have_text("Yes")


async def test_a_two_megabyte_paste_arrives_whole(tab, shop):
    shop.provider.queue("Read")
    log = "第 1 行 " + "x" * 2_000_000 + "\nlast line"
    await tab.open(shop, app="shop")
    await tab.page.evaluate("text => turnscope.setDraft(text)", log)
    await tab.get("send").click()
    await tab.turn_ended()
    assert asked(shop) == log
    address = await tab.get("user-message").get_by_role("link").get_attribute("href")
    assert await (await tab.page.request.get(f"{shop.url}/{address}")).text() == log


async def test_what_is_past_a_limit_is_refused_and_stays(tab, shop, tmp_path):
    await tab.open(shop, app="shop")
    huge = tmp_path / "big.log"
    huge.write_bytes(b"x" * (MAX_UPLOAD_BYTES + 1))
    await tab.get("attach-input").set_input_files(huge)
    await expect(tab.get("composer-problem")).to_have_text(
        "big.log: a file may have at most 20 MB."
    )
    # Hidden, because laying out so much text takes Chromium many seconds.
    await tab.get("composer").evaluate(
        "(box, length) => { box.hidden = true; box.value = 'x'.repeat(length) }",
        MAX_MESSAGE_CHARS + 1,
    )
    await tab.get("send").click()
    await expect(tab.get("composer-problem")).to_contain_text("at most 8,000,000 characters")
    assert await tab.get("composer").evaluate("box => box.value.length") == MAX_MESSAGE_CHARS + 1
    assert not shop.provider.requests


async def test_text_and_images_can_be_attached_but_not_other_files(tab, shop):
    shop.provider.queue("Seen")
    await tab.open(shop, app="shop")
    await tab.get("attach-input").set_input_files(
        [
            {"name": "a.zip", "mimeType": "application/zip", "buffer": b"PK\x03\x04\xff\xfe\x00"},
            {"name": "dot.png", "mimeType": "image/png", "buffer": PIXEL},
            {"name": "笔记.csv", "mimeType": "", "buffer": "茶,42\r\n".encode("gbk")},
        ]
    )
    await tab.send("Look", wait=False)
    await expect(tab.get("composer-problem")).to_contain_text("a.zip")
    await tab.get("attached").first.click()
    await tab.send("Look", wait=False)
    await tab.get("cancel").click()
    await expect(tab.get("dialog")).to_have_count(0)
    await expect(tab.get("composer")).to_have_value("Look")
    await tab.get("send").click()
    await tab.get("encoding").click()
    await tab.page.get_by_role("option", name="Simplified Chinese").click()
    await expect(tab.get("encoding-preview")).to_have_text("茶,42")
    await tab.shot("encoding")
    await tab.get("encoding-accept").click()
    await expect(tab.get("reply")).to_have_text("Seen")
    assert "data:image/png;base64" in str(asked(shop))
    assert "茶,42" in str(asked(shop))
    await expect(tab.get("attachment").first).to_have_js_property("naturalWidth", 1)
    await expect(tab.get("attachment").last).to_contain_text("笔记.csv")


async def test_rewind_makes_the_model_forget_and_gives_the_message_back(tab, shop):
    shop.provider.queue("One", "Two", "Three")
    await tab.open(shop, app="shop")
    await tab.send("First")
    await tab.send("Second")
    await tab.get("chat.rewind").last.click()
    await tab.get("confirm").click()
    await expect(tab.get("composer")).to_have_value("Second")
    await expect(tab.get("chat").locator(".rewound").get_by_test_id("reply")).to_have_text("Two")
    await tab.send("Instead")
    said = [message["content"] for message in shop.provider.requests[-1]["messages"][1:]]
    assert said == ["First", "One", "Instead"]


async def test_retry_asks_again_when_the_agent_itself_failed(tab, shop):
    shop.provider.queue("Hm", "Hm", "Hm", '["Pour"]', "Tea")
    await tab.open(shop, app="planner")
    await tab.send("Make tea")
    await expect(tab.get("error")).to_contain_text("UnreadableReplyError")
    await tab.shot("ui-unreadable")
    await tab.get("common.retry").click()
    await expect(tab.get("verdict")).to_be_visible()
    assert str(shop.provider.requests[-1]).count("Make tea") == 1


async def test_the_chat_marks_what_is_now_only_in_a_summary(tab, shop):
    shop.provider.queue("One", "Two", "They counted.", "Three")
    await tab.open(shop, app="forgetful")
    for message in "a", "b", "c":
        await tab.send(message)
    await expect(tab.get("summary-mark")).to_contain_text("Turns 1–2 summarised")
    summarised = tab.get("chat").locator(".summarised")
    await expect(summarised.get_by_test_id("reply")).to_have_text(["One", "Two"])
    await tab.get("summary-mark").click()
    await expect(tab.get("panel-summaries")).to_contain_text("They counted.")
