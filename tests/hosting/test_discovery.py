import os

import pytest

from tests.support.server import write_files
from webui.hosting.discovery import find_apps, served_directory
from webui.runtime.errors import SettingsError


def test_finds_nested_apps_but_not_hidden_ones_environments_or_sub_agents(tmp_path):
    names = [
        "shop/agent.py",
        "shop/sub_agents/till/agent.py",
        "class/week1/天气/agent.py",
        ".old/draft/agent.py",
        "env/pyvenv.cfg",
        "env/lib/thing/agent.py",
        "conda/conda-meta/history",
        "conda/lib/thing/agent.py",
        "node_modules/thing/agent.py",
        "notes/readme.md",
    ]
    apps = find_apps(write_files(tmp_path, dict.fromkeys(names, "")))
    assert {name: app.group for name, app in apps.items()} == {"shop": "", "天气": "class/week1"}


def test_one_apps_folder_is_that_app(tmp_path):
    write_files(tmp_path, {"shop/agent.py": ""})
    for given in ("shop", "shop/agent.py", "shop/../shop/"):
        [(name, app)] = find_apps(served_directory(tmp_path / given)).items()
        assert (name, app.group, app.path) == ("shop", "", tmp_path / "shop")


def test_folders_of_one_name_are_told_apart_by_their_paths(tmp_path):
    write_files(tmp_path, dict.fromkeys(["a/bot/agent.py", "b/c/bot/agent.py", "bot/agent.py"], ""))
    assert list(find_apps(tmp_path)) == ["a.bot", "b.c.bot", "bot"]


@pytest.mark.skipif(os.name != "posix", reason="links need a privilege on Windows")
def test_a_linked_app_counts_and_a_cycle_of_links_ends(tmp_path):
    write_files(tmp_path, {"elsewhere/shop/agent.py": "", "served/keep": ""})
    (tmp_path / "served/shop").symlink_to(tmp_path / "elsewhere/shop")
    (tmp_path / "served/again").symlink_to(tmp_path / "served")
    assert list(find_apps(tmp_path / "served")) == ["shop"]


@pytest.mark.parametrize(("name", "words"), [("gone", "does not exist"), ("a.txt", "is a file")])
def test_a_wrong_path_is_named(tmp_path, name, words):
    write_files(tmp_path, {"a.txt": ""})
    with pytest.raises(SettingsError, match=words):
        served_directory(tmp_path / name)
