import re

import pytest

from tests.support.expecting import expect

OWN_APP = """
from webui import LlmAgent

root_agent = LlmAgent(name="greeter")
"""
OWN_LESSON = """\
# Greetings <img src=x onerror=alert(1)>

## Say hello

<script>alert(1)</script>

```step
prompt: Hello
until: {answer: morning}
```
"""


def step(tab, number):
    return tab.get("lesson-step").nth(number - 1)


async def done(tab, number):
    await expect(step(tab, number)).to_have_attribute("data-done", "true")


async def go_to(tab, number):
    title = step(tab, number).get_by_role("button").first
    await title.click()
    await expect(title).to_have_attribute("aria-expanded", "true")


async def test_a_lesson_runs_off_and_on_and_compares_the_two(new_tab, examples):
    tab = await new_tab(size=(1280, 720))
    await tab.open(examples)
    await expect(tab.get("lesson-link")).to_have_count(4)
    await tab.get("lessons-all").click()
    await expect(tab.get("lesson-link")).to_have_count(14)
    await tab.get("lesson-link").get_by_text("3 The silent search").click()
    await expect(tab.get("lesson")).to_contain_text("replies are scripted")
    await expect(step(tab, 1)).to_have_attribute("data-done", "false")

    await tab.get("lesson-play").click()
    await done(tab, 1)
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
    assert (await tab.get("composer").bounding_box())["width"] > 320
    await tab.get("lesson-next").click()
    await expect(step(tab, 2)).to_contain_text("explain_markers=False")

    await go_to(tab, 3)
    await tab.get("lesson-play").click()
    await done(tab, 3)
    await expect(tab.get("panel-inspect")).to_contain_text("Never answer from memory")
    await go_to(tab, 5)
    await tab.get("lesson-compare").click()
    await expect(tab.get("dialog")).to_contain_text("5,200")
    await expect(tab.get("dialog")).to_contain_text("could not find")
    await tab.get("dialog-close").click()

    await tab.reload()
    await done(tab, 1)
    await tab.get("lesson-show-source").click()
    await expect(tab.get("lesson-source")).to_contain_text("root_agent = Switch(")
    await tab.get("dialog-close").click()
    await tab.get("lesson-restart").click()
    await expect(step(tab, 1)).to_have_attribute("data-done", "false")
    await tab.get("lesson-close").click()
    await expect(tab.get("lesson")).to_be_hidden()
    await expect(tab.get("new-session")).to_be_visible()


async def test_the_payment_lesson_goes_on_after_a_restart_in_chinese(new_tab, examples):
    tab = await new_tab(locale="zh-CN")
    await tab.open(examples, app="pause_and_resume")
    await tab.get("lesson-open").click()
    await expect(tab.get("lesson")).to_contain_text("暂停、重启与恢复")
    await tab.get("lesson-play").click()
    await done(tab, 1)

    address = tab.page.url
    await tab.page.goto("about:blank")
    examples.restart()
    await tab.page.goto(address)
    await tab.connected()
    await done(tab, 1)
    await tab.get("approve").click()
    await done(tab, 2)
    await tab.get("resume").click()
    await tab.get("confirm").click()
    await done(tab, 3)
    await expect(tab.get("chat")).to_contain_text("付款笔数：2")


async def test_a_lesson_is_taught_in_presenter_mode_and_leads_to_the_next(new_tab, examples):
    tab = await new_tab(size=(1280, 720))
    await tab.open(examples, app="silent_search")
    await tab.get("lesson-open").click()
    await go_to(tab, 4)
    await tab.get("lesson-skip").click()
    await tab.get("lesson-compare").click()
    await expect(tab.get("comparison")).to_contain_text("Neither session has a turn")
    await tab.get("dialog-close").click()

    await tab.get("present").click()
    await tab.get("lesson-back").click()
    await expect(tab.get("lesson-run")).to_have_text("Safeguard on")
    await expect(step(tab, 1)).to_be_hidden()
    await tab.get("lesson-play").click()
    await done(tab, 4)
    band, chat = [await tab.get(name).bounding_box() for name in ("lesson", "chat")]
    assert band["width"] == 1280
    assert chat["y"] >= band["y"] + band["height"] and chat["height"] > 300
    await tab.get("lesson-next").click()
    await tab.get("lesson-compare").click()
    await tab.get("dialog-close").click()
    await tab.get("lesson-following").click()
    await expect(step(tab, 1)).to_contain_text("The missing package")


async def test_a_step_runs_under_the_faults_that_the_teacher_has_armed(tab, examples):
    await tab.open(examples, app="silent_search")
    await tab.get("lesson-open").click()
    await tab.get("faults").click()
    await tab.get("fault-search").get_by_role("button", name="Times out").click()
    await tab.get("faults-done").click()
    await tab.get("lesson-play").click()
    await expect(tab.get("observation").last).to_contain_text("timed out")


@pytest.fixture
def own(serve, provider):
    provider.respond = lambda body: "Good morning."
    return serve({"greeter/agent.py": OWN_APP, "greeter/lesson.md": OWN_LESSON}, env=provider.env)


async def test_a_teachers_own_lesson_runs_on_their_model_and_follows_edits(tab, own):
    await tab.open(own)
    await tab.get("lesson-link").click()
    await expect(tab.get("lesson")).to_contain_text("a real model")
    await expect(tab.get("lesson")).to_contain_text("<script>alert(1)</script>")
    await expect(tab.get("lesson").locator("img, script")).to_have_count(0)
    await tab.send("Typed by hand")
    await done(tab, 1)

    broken = OWN_LESSON.replace("prompt:", "promt:")
    (own.folder / "greeter/lesson.md").write_text(broken, encoding="utf-8")
    await tab.reload()
    await expect(tab.get("lesson")).to_contain_text("line 8: unknown key 'promt'")
    await tab.get("lesson-close").click()
    await tab.get("lesson-link").click()
    await expect(tab.get("lesson")).to_contain_text("line 8: unknown key 'promt'")

    mistyped = OWN_LESSON.replace("prompt:", "fault: serch=error\nprompt:")
    (own.folder / "greeter/lesson.md").write_text(mistyped, encoding="utf-8")
    await tab.get("lesson-reread").click()
    await tab.get("lesson-play").click()
    await expect(tab.page.get_by_text("no tool named 'serch'")).to_be_visible()


async def test_a_teacher_with_no_key_switches_to_their_script(tab, serve):
    script = "rules: [{say: Good morning.}]"
    files = {"agent.py": OWN_APP, "lesson.md": OWN_LESSON, "demo.yaml": script}
    await tab.open(serve({f"greeter/{name}": text for name, text in files.items()}))
    await tab.get("lesson-link").click()
    await tab.get("lesson-script").click()
    await expect(tab.get("lesson")).to_contain_text("replies are scripted")
    await tab.get("lesson-play").click()
    await done(tab, 1)


async def test_the_cache_lessons_comparison_points_at_the_hit_rate(tab, examples):
    await tab.open(examples, app="cache_timestamp")
    await tab.get("lesson-open").click()
    for number in (1, 3):
        await go_to(tab, number)
        await tab.get("lesson-play").click()
        await done(tab, number)
    await go_to(tab, 4)
    await tab.get("lesson-compare").click()
    await expect(tab.get("compare-totals").first.locator(".far-apart").first).to_have_text("0%")


async def play(tab, number):
    await go_to(tab, number)
    await tab.get("lesson-play").click()
    await done(tab, number)


async def test_a_lesson_that_opens_in_another_app_starts_afresh(tab, examples):
    await tab.open(examples, app="app_or_agent")
    await tab.get("lesson-open").click()
    await play(tab, 1)
    await play(tab, 2)
    await tab.get("lesson-restart").click()
    await expect(tab.get("user-message")).to_have_count(0)
    await expect(tab.page.locator("[data-done=true]")).to_have_count(0)
    await go_to(tab, 2)
    await expect(tab.get("user-message")).to_have_count(0)
    await tab.page.go_back()
    await expect(step(tab, 1)).to_contain_class("open")


async def test_the_clicker_steps_through_a_lesson_and_the_mode_outlives_a_reload(tab, examples):
    await tab.open(examples, app="token_limit")
    await tab.get("lesson-open").click()
    await tab.get("present").click()
    await expect(tab.page).to_have_url(re.compile("present=1"))
    await tab.reload()
    await expect(tab.get("leave-presenter")).to_be_visible()
    for number in 1, 2:
        await expect(step(tab, number)).to_be_visible()
        await tab.get("lesson-play").click()
        await done(tab, number)
        await expect(tab.get("reasoning")).to_contain_text("I need only try the primes")
        await expect(tab.get("call-facts")).to_contain_text(re.compile(r"Output tokens\s*50"))
        await tab.shot(f"lesson-7-{number}")
        await expect(tab.get("lesson-next")).to_be_enabled()
        await tab.page.keyboard.press("PageDown")
    await expect(step(tab, 3)).to_be_visible()
    await tab.page.keyboard.press("PageUp")
    await expect(step(tab, 2)).to_be_visible()
    await expect(tab.get("replay-bar")).to_have_count(0)


async def test_replies_that_a_parser_rejects_are_counted_and_labelled(tab, examples):
    await tab.open(examples, app="broken_parsers")
    await tab.get("lesson-open").click()
    await play(tab, 1)
    await tab.get("present").click()
    await expect(tab.get("scripted")).to_be_visible()
    await tab.get("leave-presenter").click()
    await play(tab, 2)
    await tab.show_panel("cache")
    await expect(tab.get("cache-call")).to_have_count(3)
    await go_to(tab, 6)
    await tab.get("lesson-compare").click()
    await expect(tab.get("compare-totals").first).to_contain_text(re.compile(r"calls\s*3", re.I))
