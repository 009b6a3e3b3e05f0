import asyncio
import sys
import textwrap
import time
from types import SimpleNamespace

import pytest

from tests.support.hosts import BARE_AGENT, answer, until
from tests.support.provider import Provider, call
from tests.support.server import dotenv, write_files
from webui.base.paths import BUNDLED_APPS
from webui.hosting.errors import AppLoadError, AppNotFoundError
from webui.hosting.settings.app_settings import ModelChoice
from webui.runtime.errors import SessionNotFoundError


def described(expression, imports=""):
    """An app whose description shows what it imported."""
    return (
        f"from webui import LlmAgent\n{textwrap.dedent(imports)}\n"
        f"root_agent = LlmAgent(name='bot', description={expression})\n"
    )


async def description(app):
    return (await app.load()).root.description


async def failure_of(app):
    with pytest.raises(AppLoadError) as raised:
        await app.load()
    assert (app.driver.status, app.error) == ("failed", raised.value.failure)
    return app.error


async def test_nothing_loads_or_is_written_until_it_is_needed(host_of):
    app = host_of({"shop/agent.py": "raise SystemError"}).project("shop")
    assert (app.driver.status, app.data_dir.exists()) == ("unloaded", False)


async def test_app_wins_over_root_agent_unless_it_is_something_else(host_of):
    real = "from webui import App\napp = App(name='a', root_agent=LlmAgent(name='chosen'))"
    host = host_of({"a/agent.py": BARE_AGENT + real, "b/agent.py": BARE_AGENT + "app = object()"})
    assert [(await app.load()).root.name for app in host.projects.values()] == ["chosen", "bot"]


@pytest.mark.parametrize(
    "statement",
    [
        "from .tools import WORD",
        "from tools import WORD",
        "import tools; WORD = tools.WORD",
        "from {app}.tools import WORD",
        "import {app}.tools; WORD = {app}.tools.WORD",
        "import {app}.tools as t; WORD = t.WORD",
        "from kit.inner import WORD",
    ],
)
async def test_two_apps_have_their_own_modules_of_one_name(host_of, statement):
    files = {}
    for name in ("first", "second"):
        files[f"{name}/__init__.py"] = "from . import agent"
        files[f"{name}/agent.py"] = described("WORD", statement.format(app=name))
        files[f"{name}/tools.py"] = f"WORD = {name!r}"
        files[f"{name}/kit/inner.py"] = "from tools import WORD"
    host = host_of(files)
    assert await asyncio.gather(*map(description, host.projects.values())) == ["first", "second"]
    assert "tools" not in sys.modules


async def test_two_apps_load_at_once_while_python_drops_its_missing_paths(host_of, monkeypatch):
    slow = SimpleNamespace(invalidate_caches=lambda: time.sleep(0.1))
    monkeypatch.setattr(sys, "path_importer_cache", {"/slow": slow, "/missing.zip": None})
    host = host_of({f"{name}/agent.py": described(repr(name)) for name in ("first", "second")})
    assert await asyncio.gather(*map(description, host.projects.values())) == ["first", "second"]


async def test_an_app_that_extends_sys_path_lends_no_module_to_another(host_of, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    imports = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nimport tools"
    files = {"a/agent.py": described("tools.WORD", imports), "a/tools.py": "WORD = 'a'"}
    files |= {"b/agent.py": described("tools.WORD", "import tools"), "b/tools.py": "WORD = 'b'"}
    assert [await description(app) for app in host_of(files).projects.values()] == ["a", "b"]


async def test_a_module_beside_the_app_is_found_and_hides_no_installed_one(host_of):
    imports = "import common, json, click\nfrom ..common import WORD"
    files = {
        "my-app.v2/agent.py": described("json.dumps(common.WORD + WORD + click.__name__)", imports),
        "my-app.v2/json.py": "raise SystemError",
        "click/agent.py": "raise SystemError",
        "common.py": "WORD = 'a'",
    }
    assert await description(host_of(files).project("my-app.v2")) == '"aaclick"'


async def test_a_module_may_run_an_event_loop_and_be_saved_by_notepad(host_of):
    source = described("asyncio.run(asyncio.sleep(0, '天气'))", "import asyncio")
    assert await description(host_of({"a/agent.py": "\ufeff" + source}).project("a")) == "天气"


@pytest.mark.parametrize(
    ("source", "error_type", "line"),
    [
        ("x = 1\ndef broken(:\n", "SyntaxError", 2),
        ("import json\n\njson.loads('{')", "JSONDecodeError", 3),
        ("import sys\nsys.exit(3)", "SystemExit", 2),
        ("import no_such_package", "ModuleNotFoundError", 1),
    ],
)
async def test_a_broken_app_names_file_and_line_and_the_others_work(
    host_of, source, error_type, line
):
    files = {"bad/agent.py": "import tools", "bad/tools.py": source, "good/agent.py": BARE_AGENT}
    host = host_of(files)
    failure = await failure_of(host.project("bad"))
    tools = str(host.project("bad").folder.path / "tools.py")
    assert (failure.error_type, failure.file, failure.line) == (error_type, tools, line)
    assert f'"{tools}", line {line}' in failure.traceback
    assert "webui" not in failure.traceback
    assert (await host.project("good").load()).root.name == "bot"


async def test_a_missing_package_is_to_be_installed_where_turnscope_runs(host_of):
    failure = await failure_of(host_of({"a/agent.py": "import no_such_package"}).project("a"))
    assert failure.remedies[0].endswith(sys.executable)


@pytest.mark.parametrize(
    ("source", "words"), [("agent = 1", "neither `app` nor"), ("root_agent = 'x'", "offers a str")]
)
async def test_a_module_without_an_agent_is_told_what_to_define(host_of, source, words):
    failure = await failure_of(host_of({"a/agent.py": source}).project("a"))
    assert words in failure.message
    assert "root_agent" in failure.remedies[0]


async def test_an_import_that_hangs_holds_up_nothing_else(host_of, tmp_path):
    waiting = (
        f"import os, time\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(.01)"
    )
    host = host_of({"slow/agent.py": waiting + BARE_AGENT, "quick/agent.py": BARE_AGENT})
    impatient = asyncio.create_task(host.project("slow").load())
    await until(lambda: host.project("slow").driver.status == "loading")
    await host.project("quick").load()
    await host.project("slow").create_session()
    impatient.cancel()
    (tmp_path / "go").touch()
    assert (await host.project("slow").load()).root.name == "bot"


async def test_a_name_that_differs_from_the_folder_is_hinted_at_everywhere(host_of):
    source = BARE_AGENT + "from webui import App\napp = App(name='store', root_agent=root_agent)"
    host = host_of({"shop/agent.py": source})
    app = host.project("shop")
    await app.load()
    hint = "The folder expected is 'store'"
    assert hint in app.warnings[0]
    with pytest.raises(SessionNotFoundError, match=hint):
        await app.session("user", "nope").start("hi")
    with pytest.raises(AppNotFoundError, match=hint):
        host.project("store")


@pytest.mark.parametrize("name", ["../outside", "..", "shop/../../outside", "/etc", "", "shop\0"])
async def test_an_app_name_is_never_a_path(host_of, name):
    host = host_of({"shop/agent.py": BARE_AGENT, "../outside/agent.py": BARE_AGENT})
    with pytest.raises(AppNotFoundError):
        host.project(name)


async def test_data_stays_in_a_folder_that_ignores_itself_whatever_the_ids(
    host_of, provider, tmp_path
):
    provider.respond = lambda body: "fine"
    app = host_of({"shop/agent.py": BARE_AGENT}).project("shop")
    before = set(tmp_path.rglob("*"))
    session = await app.create_session("../../u", "../../../s")
    assert (await (await session.start("hi")).wait()).outcome == "answered"
    data = app.folder.path / ".turnscope"
    assert all(path.is_relative_to(data) for path in set(tmp_path.rglob("*")) - before)
    assert (data / ".gitignore").read_text() == "*\n"


async def test_a_data_folder_with_other_files_in_it_is_not_ignored(host_of, tmp_path):
    app = host_of({"shop/agent.py": BARE_AGENT}, data_dir=tmp_path / "apps").project("shop")
    await app.create_session()
    assert (app.folder.path / "sessions.db").exists()
    assert not (app.folder.path / ".gitignore").exists()


async def test_each_app_uses_its_nearest_env_and_the_shell_wins(host_of, monkeypatch):
    monkeypatch.setenv("LLM_MODEL_ID", "from-shell")
    polluter = "import os\nos.environ['LLM_API_KEY'] = os.environ['LLM_API_KEY']\n"
    with Provider() as one, Provider() as two:
        one.respond = two.respond = lambda body: "fine"
        host = host_of(
            {
                "a/agent.py": polluter + BARE_AGENT,
                "a/.env": dotenv({"LLM_BASE_URL": one.url, "LLM_API_KEY": one.key}),
                "deep/b/agent.py": BARE_AGENT,
                ".env": dotenv({"LLM_BASE_URL": two.url, "LLM_MODEL_ID": "from-file"}),
            }
        )
        await answer(host.project("a"))
        await asyncio.gather(
            answer(host.project("a")), answer(host.project("b")), return_exceptions=True
        )
    assert [request["model"] for request in one.requests] == ["from-shell"] * 2
    assert one.key in str(one.received)
    assert two.received
    assert one.key not in str(two.received)


async def test_settings_that_the_code_sets_are_used_and_reach_no_other_app(host_of):
    with Provider() as provider:
        provider.queue("fine")
        files = {
            "a/agent.py": f"import os\nos.environ.update({provider.env!r})\n{BARE_AGENT}",
            "b/agent.py": described("os.getenv('LLM_API_KEY', 'none')", "import os"),
        }
        host = host_of(files)
        assert await answer(host.project("a")) == "fine"
    assert provider.received[0].headers["authorization"] == f"Bearer {provider.key}"
    assert await description(host.project("b")) == "none"


async def test_code_and_tools_read_their_own_env_and_no_other(host_of, provider):
    source = """
        import os
        from webui import LlmAgent
        def city() -> str:
            return os.environ.get("SHOP_CITY", "nowhere")
        root_agent = LlmAgent(name="bot", description=city(), tools=[city])
    """
    host = host_of({"a/agent.py": source, "a/.env": "SHOP_CITY=Oslo", "b/agent.py": source})
    for name, city in [("a", "Oslo"), ("b", "nowhere")]:
        provider.queue(call("city"), "done")
        await answer(host.project(name))
        assert provider.requests[-1]["messages"][-1]["content"] == city
        assert await description(host.project(name)) == city


async def test_which_model_wins(host_of, provider):
    provider.respond = lambda body: body["model"]
    files = {"own/agent.py": BARE_AGENT.replace('"bot"', '"bot", model="its-own"')}
    app = host_of(files).project("own")
    assert await answer(app) == "its-own"
    app.driver.choose_model(ModelChoice(every_agent=True))
    assert await answer(app) == provider.model
    assert await answer(host_of(files, model="flag").project("own")) == "flag"


async def test_a_users_app_never_falls_back_to_the_demo(host_of):
    script = (BUNDLED_APPS / "weather/demo.yaml").read_text(encoding="utf-8")
    app = host_of({"a/agent.py": BARE_AGENT, "a/demo.yaml": script}).project("a")
    result = await (await (await app.create_session()).start("hi")).wait()
    assert type(result.error).__name__ == "ModelNotConfiguredError"
    assert (await app.load()).needs_model


async def test_a_bundled_app_starts_on_the_demo_and_keeps_its_data_at_home(
    host_of, provider, tmp_path
):
    write_files(tmp_path, {"home/.env": "SHOP_CITY=Oslo"})
    host = host_of(None)
    app = host.project("weather")
    await answer(app)
    assert app.scripted
    assert not provider.requests
    assert (tmp_path / "home/apps/weather/sessions.db").is_file()
    assert app.driver.settings.variables()["SHOP_CITY"] == "Oslo"
    assert "lessons" in {each.folder.group for each in host.projects.values()}

    provider.queue("from the real one")
    app.driver.choose_model(ModelChoice())
    assert await answer(app) == "from the real one"


async def test_the_structure_is_plain_data(host_of):
    source = '''
        from webui import App, LlmAgent
        from webui.runtime.agents import SequentialAgent
        from webui.runtime.tools import AgentTool, BaseToolset
        from webui.runtime.workflow import Workflow

        def price(item: str) -> float:
            """Looks up a price."""

        class Dead(BaseToolset):
            async def get_tools(self, readonly_context=None):
                raise OSError("no server")

        def sort(node_input: str): ...

        helper = LlmAgent(name="helper", model="m", tools=[price, Dead()])
        clerk = LlmAgent(name="clerk", model="m", tools=[AgentTool(helper)])
        steps = SequentialAgent(name="steps", sub_agents=[clerk])
        root_agent = Workflow(name="flow", edges=[("START", sort, {"buy": steps})])
    '''
    app = host_of({"a/agent.py": source}).project("a")
    info = await app.load()
    assert [(node.name, node.kind) for node in info.root.walk()] == [
        ("flow", "workflow"),
        ("sort", "function"),
        ("steps", "sequential"),
        ("clerk", "llm"),
        ("helper", "llm"),
    ]
    edges = [(edge.source, edge.target, edge.route) for edge in info.root.edges]
    assert edges == [("START", "sort", None), ("sort", "steps", "buy")]
    assert info.tools["price"].schema["required"] == ["item"]
    assert not info.needs_model
    assert "no server" in app.warnings[0]
