import os

import pytest

from webui.runtime.errors import TurnscopeError
from webui.runtime.tools.document_search import local_search

FERRY = (
    "# Skarvik ferry\n\n## Timetable\nThe last sailing is at 21:40.\n\n## Fares\nA ticket is 9.\n"
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ferry.md").write_text(FERRY, encoding="utf-8")
    (tmp_path / "中文").mkdir()
    garden = "植物园的开放时间是 8:30 至 17:00。\n\n园内禁止带狗。"
    (tmp_path / "中文" / "公园.TXT").write_text(garden, encoding="utf-8")
    (tmp_path / ".hidden.md").write_text("Skarvik ferries fare secret", encoding="utf-8")
    return tmp_path


def test_the_best_passage_comes_first(folder):
    search = local_search(folder, max_results=1)
    assert search("What is the fare for Skarvik ferries?") == "[1] Fares (ferry.md)\nA ticket is 9."


@pytest.mark.parametrize("query", ["植物园 开放时间", "请问植物园几点开放？", "植物园开放"])
def test_chinese_needs_no_spaces(folder, query):
    assert local_search(folder)(query).startswith("[1] 公园 (中文/公园.TXT)\n植物园的开放时间")


def test_a_word_of_one_character_is_found(folder):
    assert "禁止带狗" in local_search(folder)("狗")


@pytest.mark.parametrize("query", ["ferry phone battery size", "动物园门票价格", "", "the"])
def test_one_shared_word_is_not_a_result(folder, query):
    assert local_search(folder)(query) == ""


def test_a_file_saved_on_windows_reads_the_same_and_edits_are_seen(folder):
    search = local_search(folder)
    before = search("last sailing")
    path = folder / "ferry.md"
    path.write_text(FERRY.replace("21:40", "22:10"), encoding="utf-8-sig", newline="\r\n")
    os.utime(path, (1, 1))
    assert search("last sailing") == before.replace("21:40", "22:10") != before


def test_problems_are_named_when_the_tool_is_called(folder):
    search = local_search(folder / "missing")
    with pytest.raises(TurnscopeError, match="no documents"):
        search("ferry")
    (folder / "old.txt").write_bytes("渡轮每天开两班".encode("gbk"))
    assert "每天开两班" in local_search(folder)("渡轮")
    (folder / "older.txt").write_bytes("Café ferry".encode("cp1252"))
    with pytest.raises(TurnscopeError, match=r"older\.txt is not UTF-8"):
        local_search(folder)("ferry")
