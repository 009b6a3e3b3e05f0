import asyncio
import sys
import threading

import pytest

from tests.support.hosts import BARE_AGENT, answer, until
from tests.support.provider import Gate, Reply, call
from tests.support.server import write_files
from webui.hosting.errors import AppLoadError
from webui.hosting.loading import code
from webui.hosting.news import News

AGENT = """
from pathlib import Path
from webui import LlmAgent
from webui.runtime.tools import BaseToolset, FunctionTool
from . import words

def word() -> str:
    from .words import WORD
    return WORD

class Kit(BaseToolset):
    async def get_tools(self, readonly_context=None):
        return [FunctionTool(word)]

    async def close(self):
        Path(__file__).with_name(f"closed-{words.WORD}").touch()

root_agent = LlmAgent(name="bot", description=words.WORD, tools=[Kit()])
"""
FILES = {"shop/agent.py": AGENT, "shop/words.py": "WORD = 'old'"}


async def save(host, files, expected=News("reloaded", "shop")):  # noqa: B008
    async def hear():
        async for change in host.changes():
            if change == expected:
                return

    hearing = asyncio.create_task(hear())
    await asyncio.sleep(0)
    write_files(host.directory, files)
    await asyncio.wait_for(hearing, 60)


async def test_a_running_turn_ends_on_the_old_code_which_is_then_closed(host_of, provider):
    host = host_of(FILES, watch=True)
    app = host.project("shop")
    session = await app.create_session()
    gate = Gate(after=1)
    provider.queue(Reply(["let me ", "see"], calls=[call("word")], gate=gate), call("word"))
    provider.respond = lambda body: body["messages"][-1]["content"]
    turn = await session.start("which?")
    await gate.wait()

    await save(host, {"shop/words.py": "WORD = 'new'"})
    assert await answer(app) == "new"
    assert not list(app.folder.path.glob("closed-*"))
    gate.open()
    assert (await turn.wait()).answer.text == "old"
    assert [path.name for path in app.folder.path.glob("closed-*")] == ["closed-old"]
    await host.close()
    assert (app.folder.path / "closed-new").exists()


async def test_a_broken_edit_shows_and_its_repair_loads(host_of):
    host = host_of(FILES, watch=True)
    app = host.project("shop")
    await app.load()
    await save(host, {"shop/words.py": "\nfrom .more import WORD"})
    assert (app.driver.status, app.error.line) == ("failed", 2)
    await save(host, {"shop/more.py": "WORD = 'mended'"})
    assert (app.error, (await app.load()).root.description) == (None, "mended")


async def test_an_import_that_hangs_is_given_up_for_its_repair(host_of):
    hangs = "import threading\nopen(__file__ + '.began', 'w').close()\nthreading.Event().wait()"
    host = host_of({**FILES, "shop/words.py": hangs}, watch=True)
    loading = asyncio.create_task(host.project("shop").load())
    await until((host.directory / "shop/words.py.began").exists)
    await save(host, {"shop/words.py": "WORD = 'mended'"})
    assert (await loading).root.description == "mended"


async def test_a_new_env_file_reloads_the_app(host_of):
    host = host_of(
        {**FILES, "shop/words.py": "import os\nWORD = os.getenv('SHOP', '')"}, watch=True
    )
    await host.project("shop").load()
    await save(host, {".env": "SHOP=Oslo"})
    assert (await host.project("shop").load()).root.description == "Oslo"


async def test_a_new_folder_is_noticed(host_of):
    host = host_of(FILES, watch=True)
    await save(host, {"more/agent.py": BARE_AGENT}, News("apps"))
    assert list(host.projects) == ["more", "shop"]


async def test_reloading_leaves_no_modules_behind(host_of):
    app = host_of(FILES).project("shop")
    await app.load()
    before = len(sys.modules), len(sys.meta_path)
    for _ in range(5):
        await app.driver.reload()
    assert (len(sys.modules), len(sys.meta_path)) == before


@pytest.mark.parametrize(
    "reading",
    [
        "WORD = PATH.read_text()",
        "WORD = open(PATH).read()",
        "with open(PATH) as file:\n    WORD = ''.join(file)",
        "import jinja2\nloader = jinja2.FileSystemLoader(PATH.parent)\n"
        "WORD = jinja2.Environment(loader=loader).get_template(PATH.name).render()",
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
async def test_a_file_that_was_read_at_import_reloads_the_app(host_of, reading):
    path = "from pathlib import Path\nPATH = Path(__file__).parents[1] / 'prompts' / 'word.md'\n"
    host = host_of({**FILES, "shop/words.py": path + reading, "prompts/word.md": "old"})
    app = host.project("shop").app
    await app.load()
    assert not noticed(app)
    write_files(host.directory, {"prompts/word.md": "newer"})
    assert noticed(app)


def noticed(app):
    return app.code.edited() | app.code.edited()


async def test_data_that_a_tool_saves_reloads_nothing(host_of, provider):
    source = """
    from pathlib import Path
    from webui import LlmAgent
    PATH = Path(__file__).with_name("orders.json")
    ORDERS = PATH.read_text()

    def order() -> None:
        PATH.write_text("[1]")

    root_agent = LlmAgent(name="bot", tools=[order])
    """
    host = host_of({"shop/agent.py": source, "shop/orders.json": "[]"})
    provider.queue(call("order"), "Done.")
    await answer(host.project("shop"))
    assert not noticed(host.project("shop").app)
    write_files(host.directory, {"shop/orders.json": "[1, 2]"})
    assert noticed(host.project("shop").app)


async def test_a_prompt_file_that_is_edited_during_a_turn_reloads(host_of, provider):
    source = """
    import json
    from pathlib import Path
    from webui import LlmAgent
    PROMPTS = json.loads(Path(__file__).with_name("prompts.json").read_text())
    root_agent = LlmAgent(name="bot", instruction=PROMPTS["bot"])
    """
    host = host_of({"shop/agent.py": source, "shop/prompts.json": '{"bot": "Be brief."}'})
    provider.queue(Reply("One.", gate=(gate := Gate())))
    answering = asyncio.create_task(answer(host.project("shop")))
    await until(lambda: provider.requests)
    write_files(host.directory, {"shop/prompts.json": '{"bot": "Be very brief."}'})
    gate.open()
    await answering
    assert noticed(host.project("shop").app)


async def test_an_import_that_blocks_is_named_with_its_line(host_of, monkeypatch, caplog):
    monkeypatch.setattr(code, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(sys, "released", threading.Event(), raising=False)
    await host_of(FILES).project("shop").load()  # So that the imports of libraries are done.
    app = host_of({"shop/words.py": "import sys\n\nsys.released.wait()\nWORD = 'late'"})
    app = app.project("shop").app
    with pytest.raises(AppLoadError, match=r"'shop'.*still running.*words\.py, line 3"):
        await app.load_promptly()
    assert "words.py, line 3" in app.warnings[0] and app.warnings[0] in caplog.text
    sys.released.set()
    assert ((await app.load()).root.description, app.warnings) == ("late", [])
