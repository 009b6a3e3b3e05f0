from tests.support.expecting import expect

HOSTILE = "</text><script>window.hit=1</script><image href=x onerror='window.hit=1'>"
ODD_NAMES = f"""
from webui.runtime.events import Event
from webui.runtime.workflow import Workflow, node

def again(ctx, rounds=0):
    return Event(route={HOSTILE!r} if rounds else "more", state={{"rounds": 1}})

last = node(lambda: "Done", name="结束", description={HOSTILE!r})
root_agent = Workflow(name="odd", edges=[("START", again, {{"more": again, {HOSTILE!r}: last}})])
"""


async def expect_lit(tab, *names):
    lit = tab.get("panel-graph").locator("[data-active=true]")
    await expect(lit).to_contain_text(list(names))
    await expect(lit).to_have_count(len(names))


async def test_a_workflow_lights_the_node_that_waits(new_tab, examples):
    tab = await new_tab(size=(1280, 720))  # Small enough that the panel must scroll.
    await tab.open(examples, app="workflow")
    await tab.show_panel("graph")
    await expect(tab.get("graph-node")).to_have_count(9)
    await expect(tab.get("panel-graph")).to_contain_text("otherwise")
    await tab.send("Please refund order A17.")
    await expect_lit(tab, "writer")
    await tab.send("Please refund order B42.")
    await expect_lit(tab, "ask_manager")
    await expect(tab.page.locator("[data-name=ask_manager]")).to_be_in_viewport(ratio=0.9)
    await tab.shot("graph-workflow")
    await tab.get("reply-form").get_by_role("textbox").fill("Refund half.")
    await tab.get("send-reply").click()
    await expect(tab.get("chat")).to_contain_text("and says: Refund half.")
    await expect_lit(tab, "writer")


async def test_selecting_a_tool_result_lights_the_tool_and_its_agent(tab, examples):
    await tab.open(examples, app="react")
    await tab.send("What do tickets cost for 4 adults?")
    await tab.show_panel("graph")
    await expect_lit(tab, "museum_guide")
    await tab.get("timeline").get_by_text("calculator").last.click()
    await expect_lit(tab, "museum_guide", "calculator")
    await tab.shot("graph-react")


async def test_hostile_routes_and_descriptions_stay_text(tab, serve):
    await tab.open(serve({"odd/agent.py": ODD_NAMES}), app="odd")
    await tab.show_panel("graph")
    await tab.send("Go")
    await expect_lit(tab, "结束")
    await expect(tab.get("panel-graph")).to_contain_text(HOSTILE)
    await expect(tab.get("panel-graph").locator("script, image")).to_have_count(0)
    assert await tab.page.evaluate("window.hit") is None
    await tab.shot("graph-odd")
