from pathlib import Path

from tests.support.hosts import BARE_AGENT
from tests.support.server import turnscope, write_files

EXPORT = Path(__file__).parents[1] / "fixtures" / "adk-api" / "session_export.json"


def test_an_imported_session_can_be_exported_and_a_bad_file_is_named(tmp_path):
    app = write_files(tmp_path, {"bot/agent.py": BARE_AGENT, "notes.json": "[]"}) / "bot"
    first, second = (turnscope("import", app, EXPORT).stdout.strip() for _ in range(2))
    assert first != second
    assert turnscope("export", app, second, "-o", tmp_path / "out.json").returncode == 0

    refused = turnscope("import", app, tmp_path / "notes.json")
    assert refused.returncode == 2
    assert "notes.json" in refused.stderr and "not a session" in refused.stderr
