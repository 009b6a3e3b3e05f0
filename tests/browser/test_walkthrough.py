"""Follows docs/walkthrough.md with its own files, commands, messages and names of buttons."""

import re
import shlex
from pathlib import Path

from tests.support.expecting import expect
from tests.support.server import served, turnscope, write_files

GUIDE = (Path(__file__).parents[2] / "docs/walkthrough.md").read_text(encoding="utf-8")
AGENT, SCRIPT, WEB, FIX, EVAL, REPORT = re.findall(r"```\w+\n(.*?)```", GUIDE, re.S)
WORKS, FAILS = re.findall(r"[Ss]end `(.*?)`", GUIDE)


async def press(tab, name, role="button"):
    assert f"**{name}**" in GUIDE
    # The style sheet adds signs, such as an arrow, to some names.
    await tab.page.get_by_role(role, name=re.compile(rf"^\W*{re.escape(name)}\W*$")).last.click()


async def expect_answer(tab, text, verdict):
    await expect(tab.get("reply").last).to_contain_text(text)
    await expect(tab.get("verdict").last).to_have_attribute("data-verdict", verdict)


async def test_the_walkthrough(new_tab, tmp_path):
    write_files(tmp_path, {text.split()[1]: text for text in (AGENT, SCRIPT)})
    agent = tmp_path / "cafe/agent.py"
    tab = await new_tab(size=(1280, 720))
    with served(*shlex.split(WEB)[1:], cwd=tmp_path) as server:
        await tab.open(server, userId="user")
        await press(tab, "No model")
        await press(tab, "Demo (scripted)", "menuitemradio")
        await expect(tab.get("model-picker")).to_have_attribute("data-model", "scripted")

        await tab.send(WORKS)
        await expect_answer(tab, "€2.45", "matched")
        await tab.send(FAILS)
        await expect_answer(tab, "€4.50", "unverified")
        await expect(tab.get("observation").last).to_contain_text('price_of("Flat White")')
        await tab.shot("walkthrough-bug")

        await press(tab, "Edit a result and re-run")
        await expect(tab.get("fork-text")).to_be_focused()
        await tab.page.keyboard.type("3.85")
        await press(tab, "Run in a fork")
        await expect_answer(tab, "€3.85", "matched")
        await press(tab, "Compare with the original")
        await expect(tab.get("compare-answers")).to_contain_text("unverified")
        await tab.shot("walkthrough-compare")
        await tab.get("dialog-close").last.click()
        await press(tab, "Open the original")
        await expect_answer(tab, "€4.50", "unverified")

        before, after = (line[1:] for line in FIX.splitlines())
        agent.write_text(AGENT.replace(before, after), encoding="utf-8")
        await press(tab, "Re-run the last turn")
        await expect(tab.get("dialog")).to_contain_text("price_of")
        await tab.get("confirm").click()
        await expect_answer(tab, "€3.85", "matched")

        await press(tab, "Save as test")
        await tab.get("test-name").fill("capitals")
        await tab.shot("walkthrough-test")
        await press(tab, "Save")
        await expect(tab.get("eval")).to_contain_text("capitals")
        await tab.page.goto("about:blank")

    fixed = turnscope(*shlex.split(EVAL)[1:], cwd=tmp_path)
    assert fixed.returncode == 0, fixed.stdout + fixed.stderr
    agent.write_text(AGENT, encoding="utf-8")
    broken = turnscope(*shlex.split(EVAL)[1:], cwd=tmp_path)
    assert broken.returncode == 1
    assert set(REPORT.splitlines()) <= {line.strip() for line in broken.stdout.splitlines()}
