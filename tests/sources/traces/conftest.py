import pytest

from webui.hosting.reading import read_report
from webui.server.host import Host
from webui.sources.importing import import_file


@pytest.fixture
async def project(tmp_path):
    async with Host(tmp_path, may_be_empty=True) as host:
        yield host.only_project()


@pytest.fixture
def read(project):
    """Imports each export, and gives the turns of every session as `show --json` does."""

    async def read(*exports):
        for each in exports:
            await import_file(project, each, "user")
        sessions = [project.session("user", e.id) for e in await project.list_sessions("user")]
        return [(await read_report(each)).to_json()["turns"] for each in reversed(sessions)]

    return read
