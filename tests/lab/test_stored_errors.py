"""A job keeps the error that ended each of its turns, so the words must be fit to store."""

from tests.support.every_agent import KINDS
from webui.lab.evals.batch import Batch
from webui.lab.evals.cases import Case

KEY = "sk-never-in-a-job-0123456789"
CRASHES_ON_FAILURE = f"""
import os
os.environ["SHOP_API_KEY"] = "{KEY}"

def crash(tool, args, tool_context, error):
    raise RuntimeError("refused " + os.environ["SHOP_API_KEY"] + " for caf\\udce9.txt")

{KINDS["llm"]}
root.on_tool_error_callback = crash
"""
AS_STORED = "refused [redacted] for caf\\udce9.txt"


async def test_a_sweep_stores_an_error_without_its_key(open_shop):
    shop = await open_shop(CRASHES_ON_FAILURE)
    await shop.ask("jam")
    sweep = await shop.sweep()
    stored = await shop.app.jobs.get(type(sweep), "user", sweep.id)
    assert [(cell.status, cell.text) for cell in stored.tasks if cell.fault.kind == "error"] == [
        ("failed", AS_STORED)
    ]


async def test_a_table_stores_an_error_without_its_key(open_shop):
    shop = await open_shop(CRASHES_ON_FAILURE)
    batch = Batch(user_id="user", cases=[Case.asking("Price of unobtainium?")])
    await batch.start(shop.app)
    await shop.app.jobs.wait(batch)
    result = await batch.result(shop.app, batch.tasks[0])
    assert (result.status, result.differences[0].detail) == ("failed", AS_STORED)
