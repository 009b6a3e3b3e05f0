"""A test recorded on a provider that had its requests adapted."""

import pytest

from tests.support.provider import Reply, call, error
from tests.support.server import write_files
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.runtime.types import Part, UserContent
from webui.server.host import Host

AGENT = """
    from webui import LlmAgent

    def 价格() -> int:
        return 41

    root_agent = LlmAgent(name="shop", instruction="{}", tools=[价格])
"""


@pytest.mark.parametrize("refusal", ["Please use /v1/responses instead.", "invalid temperature"])
async def test_it_passes_until_the_app_changes(tmp_path, provider, refusal):
    provider.queue(error(400, refusal), error(400, "This model does not support image input"))
    provider.queue(Reply(reasoning="Hm.", calls=[call("价格")]), "It costs 41.")
    files = {"agent.py": AGENT.format("Be brief."), ".env": "LLM_TEMPERATURE=0"}
    async with Host(write_files(tmp_path, files)) as host:
        project = host.only_project()
        session = await project.create_session()
        message = UserContent(["Price?", Part.from_bytes(data=b"x", mime_type="image/png")])
        assert (await (await session.start(message)).wait()).outcome == "answered"
        path = path_for(project, "Prices")
        (await draft_test(session, None)).save(path)
        result = await run_test(project, path, "recorded")
        assert (result.differences, result.uncompared) == ([], 0)

        write_files(tmp_path, {"agent.py": AGENT.format("Be very brief.")})
        await project.app.reload()
        [difference] = (await run_test(project, path, "recorded")).differences
        assert "+Be very brief." in difference.detail and "left out" not in difference.detail
