"""A watched program in the page."""

import shlex
import sys

import httpx2
import pytest

from tests.support.expecting import expect
from tests.support.provider import Provider
from tests.support.server import served, wait_until
from tests.support.watching import DESK, PROGRAMS, desk_model, pipeline_model, user


@pytest.fixture(scope="module")
def model():
    with Provider() as provider:
        provider.respond = desk_model
        yield provider


async def test_a_run_is_seen_edited_and_run_again(tab, model, tmp_path):
    env = {"OPENAI_BASE_URL": model.url, "PRICE": "[]"}
    # The helper adds --no-open at the end, where `sh -c` ignores it.
    command = ("--port", "0", "--no-open", "--", "sh", "-c", shlex.join([*DESK, "A room in Oslo?"]))
    with served("watch", *command, cwd=tmp_path, env=env) as server:
        wait_until(lambda: "The page stays" in server.output)
        await tab.open(server, userId="user", session=server.output.split("session=")[1][:36])
        await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
        await expect(tab.get("program-ended")).to_contain_text("exited with 0")
        await expect(tab.get("composer")).to_be_hidden()
        await tab.shot("watch-run")

        await tab.get("observation").get_by_role("button", name="Edit").last.click()
        await tab.get("fork-text").fill('{"euros": 990}')
        await tab.shot("watch-fork")
        await tab.get("fork-run").click()
        await expect(tab.get("chat")).to_contain_text("It is 990 euros.")
        assert (tmp_path / "ran.txt").read_text() == "price\n"

        await tab.get("faults").click()
        await expect(tab.get("tools-still-run")).to_be_visible()
        await tab.get("fault-price").get_by_text("Error").click()
        await tab.shot("watch-faults")
        await tab.get("faults-done").click()
        await tab.get("step-through").click()
        await tab.get("run-program").click()
        await tab.get("confirm").click()
        await expect(tab.get("paused")).to_be_visible()
        await tab.shot("watch-held")
        await tab.get("continue").click()
        await expect(tab.get("observation")).to_have_attribute("data-outcome", "error")
        await expect(tab.get("notice")).to_contain_text("The real tool (price) still ran")
        await expect(tab.get("run-program")).to_be_visible()
        assert (tmp_path / "ran.txt").read_text() == "price\n" * 2
        await tab.get("step-through").click()

        await tab.get("address").click()
        address = (await tab.get("address-OPENAI_BASE_URL").inner_text()).partition("=")[2]
        await tab.shot("watch-address")
        async with httpx2.AsyncClient() as service:
            body = {"model": "m", "messages": [user("From a service")]}
            await service.post(f"{address}/chat/completions", json=body)
        await expect(tab.page.locator(".session").first).to_contain_text("From a service")


async def test_the_composer_runs_a_command_that_takes_a_message(new_tab, serve, model):
    files = {"desk/watch.yaml": f"commands: {shlex.join(DESK)} {{message}}"}
    tab = await new_tab(locale="zh-CN")
    await tab.open(serve(files, {"OPENAI_BASE_URL": model.url}))
    await expect(tab.get("watched-command")).to_contain_text("{message}")
    await expect(tab.get("attach")).to_be_hidden()
    await tab.send("奥斯陆的房间多少钱？")
    await expect(tab.get("program-output")).to_have_text("It is 120 euros.")
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "matched")
    await tab.shot("watch-message")


async def test_edit_and_re_run_asks_before_it_runs_a_pipeline_again(tab, serve):
    command = shlex.join([sys.executable, str(PROGRAMS / "pipeline.py"), "Hi", "A ticket to Oslo?"])
    with Provider() as model:
        model.respond = pipeline_model
        await tab.open(
            serve({"p/watch.yaml": f"commands: {command}"}, {"OPENAI_BASE_URL": model.url})
        )
        await tab.get("run-program").click()
        await expect(tab.get("program-ended")).to_be_visible()
        await tab.get("observation").get_by_role("button", name="Edit").last.click()
        await tab.get("fork-text").fill("7 euros")
        await expect(tab.get("run-program-again")).to_be_checked()
        await tab.shot("watch-fork-program")
        await tab.get("fork-run").click()
        await tab.get("confirm").click()
        await expect(tab.get("chat")).to_contain_text("In short: The ticket costs 7 euros.")
        await tab.shot("watch-forked-program")


async def test_a_folder_of_sessions_alone_offers_nothing_to_send(tab, serve):
    await tab.open(serve({"old/.turnscope/sessions.db": ""}))
    await expect(tab.get("only-sessions")).to_be_visible()
    await expect(tab.get("composer")).to_be_hidden()
    await tab.shot("watch-only-sessions")


async def test_an_answer_loses_its_green_when_it_is_never_printed(tab, model, tmp_path):
    desk = shlex.join([*DESK, "A room in Oslo?"])
    script = f"{desk} >/dev/null; until [ -e go ]; do sleep 0.1; done; echo Saved."
    command = ("--port", "0", "--no-open", "--", "sh", "-c", script)
    with served("watch", *command, cwd=tmp_path, env={"OPENAI_BASE_URL": model.url}) as server:
        await tab.open(server, userId="user", session=server.output.split("session=")[1][:36])
        await expect(tab.get("verdict")).to_have_attribute("data-verdict", "matched")
        (tmp_path / "go").touch()
        await expect(tab.get("program-output")).to_have_text("Saved.")
        await expect(tab.get("verdict")).to_have_attribute("data-verdict", "partial")
        await tab.shot("watch-not-printed")
