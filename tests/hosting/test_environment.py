import asyncio
import contextvars
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from webui.hosting.settings.env_file import read_env_file, settings_of
from webui.patches.environment import exported, shell_variables
from webui.runtime.errors import SettingsError
from webui.runtime.models import ModelSettings

CLEAN = "LLM_BASE_URL=https://llm.example/v1\nLLM_API_KEY=sk-12345678\nLLM_MODEL_ID=kimi-k2\n"


def each_line(form):
    return "".join(form.format(*line.split("=")) + "\n" for line in CLEAN.splitlines())


SAME_MEANING = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Notepad": "\ufeff# 模型设置\r\n" + CLEAN.replace("\n", "\r\n"),
    "bare carriage returns": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "double quotes": each_line('{}="{}"'),
    "single quotes": each_line("{}='{}'"),
    "export": each_line("export {}={}"),
    "spaces": each_line("  {} = {}  "),
    "tabs": each_line("\t{}\t=\t{}\t"),
    "pasted spaces": each_line("\u3000{}\u00a0=\u00a0{}\u3000"),
    "spaces inside quotes": each_line('{}=" {} "'),
    "comments": each_line("\n{}={}  # 注释"),
    "trailing slash": CLEAN.replace("/v1", "/v1/"),
    "the route left on": CLEAN.replace("/v1", "/v1/chat/completions"),
    "a name that is set twice": "LLM_MODEL_ID=old\n" + CLEAN,
    "a reference": "NAME=kimi\n" + CLEAN.replace("kimi", "${NAME}"),
}


@pytest.mark.parametrize("form", SAME_MEANING)
def test_a_file_as_people_save_it_gives_the_same_settings(tmp_path, form):
    path = tmp_path / ".env"
    path.write_bytes(SAME_MEANING[form].encode())
    endpoint = ModelSettings.from_env(read_env_file(path)).endpoint_for()
    found = (endpoint.base_url, endpoint.api_key, endpoint.model)
    assert found == ("https://llm.example/v1", "sk-12345678", "kimi-k2")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("LLM_API_KEY: sk-secret", "is not a setting"),
        ("set LLM_API_KEY=sk-secret", "is not a setting"),
        ('LLM_API_KEY="sk-secret', "not closed"),
        ('$env:LLM_API_KEY="sk-secret"', "variable's name"),
        ("LLM_API_KEY＝sk-secret", "full-width"),
        ("LLM_API_KEY=“sk-secret”", "curly quotes"),
        (r'DATA="C:\temp\secret"', "Windows path.*NAME='value'"),
        (r'DATA="D:\secret\notes"', "Windows path"),
    ],
)
def test_a_line_that_would_be_misread_is_named_without_its_value(tmp_path, line, cause):
    path = tmp_path / ".env"
    path.write_text(f"A=1\n\n\n{line}\n", encoding="utf-8")
    with pytest.raises(SettingsError, match=f"Line 4 of .*{cause}") as refusal:
        read_env_file(path)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("value", [r"C:\temp\new", r"'C:\temp\new'", r'"C:\\temp\\new"'])
def test_a_windows_path_written_as_the_remedy_says_is_read_whole(tmp_path, value):
    (tmp_path / ".env").write_text(f"DATA={value}\n", encoding="utf-8")
    assert read_env_file(tmp_path / ".env") == {"DATA": r"C:\temp\new"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gbk"])
def test_another_encoding_is_named(tmp_path, encoding):
    path = tmp_path / ".env"
    path.write_text("# 模型\n" + CLEAN, encoding=encoding)
    with pytest.raises(SettingsError, match="Save it as UTF-8"):
        read_env_file(path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("# 模型".encode("gbk"), "is not UTF-8"),
        (b"NAME=a\0b", "NUL"),
        (b"LLM_TIMEOUT=soon", "LLM_TIMEOUT is 'soon'"),
        (b"LLM_MAX_RETRIES=1.5", "LLM_MAX_RETRIES is 1.5"),
        (b"LLM_BASE_URL=my provider", "not a web address"),
        ("LLM_API_KEY=sk-密钥".encode(), "character that no key has"),
    ],
)
def test_a_value_that_cannot_be_used_is_named_by_file_line_and_cause(tmp_path, line, cause):
    (path := tmp_path / ".env").write_bytes(b"A=1\r\n\r\n" + line)
    with pytest.raises(SettingsError, match=rf"^Line 3 of .*\.env.*{cause}"):
        settings_of(read_env_file(path), path)


def test_the_file_is_not_blamed_for_the_shells_value(tmp_path):
    (path := tmp_path / ".env").write_text("LLM_TIMEOUT=5")
    with pytest.raises(SettingsError, match=r"^LLM_TIMEOUT is"):
        settings_of({"LLM_TIMEOUT": "soon"}, path)


def test_threads_and_os_system_get_their_own_apps_value_while_apps_disagree():
    seen = []

    def look():
        seen.append(os.getenv("SHOP_A"))

    with ThreadPoolExecutor(1) as pool:
        with exported({"SHOP_A": "1"}):
            pool.submit(look).result()
            with exported({"SHOP_A": "2"}):
                pool.submit(look).result()
                (thread := threading.Thread(target=look)).start()
                thread.join()
                status = os.system("exit %SHOP_A%" if os.name == "nt" else "exit $SHOP_A")
        pool.submit(look).result()
    assert seen == ["1", "2", "2", None]
    assert status == (2 if os.name == "nt" else 2 << 8)


async def test_apps_that_run_at_once_each_read_their_own_variables():
    both_running = asyncio.Barrier(2)

    async def read(values):
        with exported(values):
            await both_running.wait()
            seen = {name: value for name, value in os.environ.items() if name.startswith("SHOP_")}
            assert (os.getenv("SHOP_A"), "SHOP_B" in shell_variables()) == (
                values.get("SHOP_A"),
                False,
            )
            await both_running.wait()
            return seen

    loans = [{"SHOP_A": "1", "SHOP_B": "1"}, {"SHOP_B": "2"}]
    assert await asyncio.gather(*map(read, loans)) == loans
    assert not {"SHOP_A", "SHOP_B"} & os.environ.keys()


def test_a_password_that_an_app_sets_is_its_own():
    with exported({}):
        os.environ["SHOP_PASSWORD"] = "swordfish"
    assert "SHOP_PASSWORD" not in os.environ


def test_a_lent_variable_reaches_child_processes_and_can_be_changed():
    with exported({"SHOP_A": "1"}):
        child = [sys.executable, "-c", "import os; print(os.environ['SHOP_A'], end='')"]
        assert subprocess.check_output(child) == b"1"
        os.environ["SHOP_A"] = "changed"
        assert os.environ["SHOP_A"] == "changed"


@pytest.mark.parametrize("own", [{"SHOP_API_KEY": "a's"}, {}])
def test_a_child_never_gets_the_key_of_another_app_that_is_running(own):
    script = "import os; print(os.getenv('SHOP_API_KEY'), end='')"

    def childs_key(**options):
        return subprocess.check_output([sys.executable, "-c", script], text=True, **options)

    with exported(own):
        other, context = exported({"SHOP_API_KEY": "b's"}), contextvars.Context()
        context.run(other.__enter__)
        assert childs_key() == str(own.get("SHOP_API_KEY"))
        assert childs_key(env=dict(os.environ)) == str(own.get("SHOP_API_KEY"))
        context.run(other.__exit__, None, None, None)
        assert childs_key() == str(own.get("SHOP_API_KEY"))


def test_what_an_app_sets_or_deletes_is_its_own_but_a_librarys_switch_is_shared(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "the shell's")
    monkeypatch.setenv("SHOP_PROXY", "the shell's")
    own = {}
    with exported(own):
        os.environ.update(SHOP_API_KEY="its own", SHOP_CACHE_DIR="shared")
        del os.environ["SHOP_PROXY"]
        with pytest.raises(TypeError):
            os.environ["SHOP_API_KEY"] = None
        with exported({}):
            assert os.environ["SHOP_API_KEY"] == os.environ["SHOP_PROXY"] == "the shell's"
    assert (os.environ["SHOP_API_KEY"], os.environ["SHOP_CACHE_DIR"]) == ("the shell's", "shared")
    with exported(own):
        seen = {name: value for name, value in os.environ.copy().items() if "SHOP_" in name}
    assert seen == {"SHOP_API_KEY": "its own", "SHOP_CACHE_DIR": "shared"}


def test_a_reference_is_never_to_another_apps_variable(tmp_path):
    path = tmp_path / ".env"
    path.write_text("LLM_API_KEY=${SHOP_API_KEY}")
    with exported({"SHOP_API_KEY": "another app's"}):
        assert read_env_file(path) == {"LLM_API_KEY": ""}
