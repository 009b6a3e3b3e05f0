"""What the release stored opens whole, where only the page reads it."""

import shutil

import pytest
import yaml

from tests.released.files import STORED, lost, read_json, released_export
from tests.support.expecting import expect


@pytest.fixture(scope="module")
def released(serve):
    files = {f"shop/{path.name}": path.read_text("utf-8") for path in STORED.glob("shop/*.*")}
    server = serve(files)
    shutil.copytree(STORED / "data/shop", server.folder / "shop/.turnscope", dirs_exist_ok=True)
    return server


async def test_prices_and_injected_faults_are_read(tab, released):
    await tab.open(released, app="shop", userId="user", session="original")
    await tab.show_panel("context")
    await expect(tab.get("cost")).to_have_text("0.0152")

    await tab.get("reply").last.hover()
    await tab.get("chat").get_by_test_id("evals.save_as_test").last.click()
    await tab.get("test-name").fill("again")
    await tab.get("test-save").click()
    await expect(tab.get("eval")).to_contain_text("again")
    then, now = STORED / "shop/evals/prices.yaml", released.folder / "shop/evals/again.yaml"
    turns = [yaml.safe_load(path.read_text(encoding="utf-8"))["turns"] for path in (then, now)]
    # The third turn works around a failure, which that release called `matched`.
    assert lost(*turns) == ["$[2].expect.verdict was 'matched', is 'partial'"]


async def test_a_fork_shows_its_change_and_its_held_back_call(tab, released):
    await tab.open(released, app="shop", userId="user", session="fork")
    await expect(tab.get("fork-banner")).to_contain_text("another message, instruction and model")
    await expect(tab.get("held-back")).to_contain_text("lookup")


async def test_an_export_imports_whole(tab, released, tmp_path):
    await tab.open(released, app="shop")
    await tab.get("session-import").click()
    await tab.page.locator(".library-upload input").set_input_files(
        STORED / "exports/original.json"
    )
    await expect(tab.get("reply").last).to_contain_text("I refunded 5 euros.")
    await tab.page.locator(".session.active").hover()
    again = read_json(await tab.download("library.export", tmp_path))
    assert lost(released_export("original") | {"userId": tab.user}, again) == []


async def test_the_introduction_and_the_lesson_are_read(tab, released):
    await tab.open(released, app="shop")
    await expect(tab.get("welcome")).to_contain_text("Quotes prices.")
    await expect(tab.get("prompt")).to_have_text(["Price of tea?"])
    await expect(tab.get("tour")).to_be_visible()

    await tab.get("lesson-open").click()
    await tab.get("lesson-script").click()
    await expect(tab.get("lesson")).to_contain_text("replies are scripted")
    await tab.get("lesson-play").click()
    await expect(tab.get("lesson-step").first).to_have_attribute("data-done", "true")
    await tab.get("lesson-next").click()
    await expect(tab.get("lesson-step").last).to_contain_text("def lookup")
    await tab.get("lesson-play").click()
    await expect(tab.get("lesson-step").last).to_have_attribute("data-done", "true")
