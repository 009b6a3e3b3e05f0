from tests.support.expecting import expect
from tests.support.provider import Gate, Reply


async def test_react_shows_thought_action_and_observation(tab, examples):
    await tab.open(examples, app="react")
    await tab.get("prompt").first.click()
    await tab.turn_ended()
    await tab.shot("ui-react")
    steps = tab.get("chat").locator(".step-name")
    await expect(steps).to_contain_text(["Thought", "Action", "Observation", "Thought"])
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "matched")


async def test_the_plan_ticks_itself_off(tab, shop):
    gate = Gate(after=1)
    shop.provider.queue(
        '["Boil", "Brew", "Pour"]', "Boiled", Reply(["Brew", "ed"], gate=gate), "Tea"
    )
    await tab.open(shop, app="planner")
    await tab.send("Make tea", wait=False)
    in_state = tab.get("plan").locator
    await expect(in_state("[data-state=done]")).to_have_text(["Boil"])
    await expect(in_state("[data-state=running]")).to_have_text(["Brew"])
    await tab.shot("ui-plan")
    gate.open()
    await expect(in_state("[data-state=done]")).to_have_text(["Boil", "Brew", "Pour"])


async def test_a_revision_shows_as_a_diff(tab, examples):
    await tab.open(examples, app="reflection")
    await tab.get("prompt").first.click()
    await tab.turn_ended()
    await tab.shot("ui-reflection")
    await expect(tab.get("chat").locator("[data-step=draft] ins").first).to_be_attached()
    await expect(tab.get("chat").locator("[data-step=conclusion]")).to_contain_text("Final draft")
