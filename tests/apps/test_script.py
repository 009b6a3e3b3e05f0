from tests.support.server import python
from webui.base.paths import BUNDLED_APPS


def run(*options):
    done = python("-m", "apps.notebook.script", *options, cwd=BUNDLED_APPS.parent)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_the_notebook_runs_with_no_page_and_rewinds():
    assert run()[-3:] == [
        "notebook > Saved as note 1.",
        "Before the rewind: notes ['buy milk.', 'sell the house.'], mood rash",
        "After the rewind: notes ['buy milk.'], mood None",
    ]


def test_a_database_keeps_its_notes(tmp_path):
    run("--database", tmp_path / "notes.db")
    last = run("--database", tmp_path / "notes.db")[-1]
    assert last == "After the rewind: notes ['buy milk.', 'buy milk.'], mood None"
