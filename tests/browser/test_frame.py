"""The page from a phone up, and the panes that fold or fill the screen."""

from tests.support.expecting import expect
from tests.support.pages import Server

PHONE = {"width": 390, "height": 800}
CONTROLS = ".header .btn, .composer .btn, .pane-head > *, .tab"
STICKING_OUT = """(all) => all
    .filter((each) => each.checkVisibility({ visibilityProperty: true }))
    .filter((each) => {
        const around = each.closest('.header, .composer, .right').getBoundingClientRect();
        return each.getBoundingClientRect().right > Math.min(around.right, innerWidth);
    })
    .map((each) => each.textContent)"""


async def size_of(locator):
    box = await locator.bounding_box()
    return box["width"], box["height"]


async def take_the_tour(tab, examples):
    await tab.open(examples)
    await tab.get("tour").click()
    await expect(tab.get("count-unverified")).to_be_visible()


async def test_the_page_and_its_export_work_from_a_phone_up(tab, new_tab, examples, tmp_path):
    await take_the_tour(tab, examples)
    exported = await tab.download("sharing.export", tmp_path)
    for width in 1280, 1024, 800, 720, 390:
        await tab.page.set_viewport_size({**PHONE, "width": width})
        await tab.shot(f"frame-{width}")
        assert (await size_of(tab.get("chat")))[0] >= 380
        assert (await size_of(tab.page.locator(".header")))[1] < 80
        assert await tab.page.locator(CONTROLS).evaluate_all(STICKING_OUT) == []
        await expect(tab.get("show-observations")).to_be_in_viewport(timeout=5000)

    reader = await new_tab(size=(390, 800))
    await reader.open_file(exported)
    for name, each in {"page": tab, "export": reader}.items():
        assert (await size_of(each.get("chat")))[0] == 390
        await expect(each.get("timeline")).to_be_hidden()
        await each.shot(f"frame-{name}-chat")
        await each.get("tool-call").last.click()
        await expect(each.page.locator(".observation.selected")).to_be_in_viewport()
        await expect(each.get("chat")).to_be_hidden()
        await each.shot(f"frame-{name}-panels")
        await each.get("front-chat").click()
        await expect(each.get("chat")).to_be_visible()

    await tab.get("header-open").click()
    await expect(tab.get("theme")).to_be_in_viewport()
    await tab.get("drawer-open").first.click()
    await tab.shot("frame-drawer")
    await tab.get("new-session").click()
    await expect(tab.get("new-session")).to_be_hidden()
    await expect(tab.get("welcome")).to_be_visible()


async def test_a_panel_fills_the_screen_and_the_timeline_and_sidebar_fold(tab, examples):
    await tab.open(examples)
    panel = tab.get("panel-observations")
    width, height = await size_of(panel)
    await tab.get("panel-filled").click()
    assert (await size_of(panel))[0] == 1440
    await expect(tab.get("composer")).to_be_hidden()
    await tab.page.keyboard.press("Escape")
    assert await size_of(panel) == (width, height)
    await tab.page.keyboard.press("m")
    await expect(tab.get("panel-filled")).to_have_attribute("aria-pressed", "true")
    await tab.page.keyboard.press("n")
    await expect(tab.get("composer")).to_be_visible()

    await tab.get("timeline-folded").click()
    await tab.get("sidebar-folded").click()
    await tab.reload()
    await expect(tab.get("timeline-folded")).to_have_attribute("aria-pressed", "true")
    await expect(tab.get("new-session")).to_be_hidden()
    assert (await size_of(panel))[1] > height + 300
    await tab.shot("frame-folded")


async def test_each_problem_chip_shows_its_kind_and_an_export_explains_any_miss(
    tab, new_tab, tmp_path, request
):
    # Cold, as a user starts it: with its own imports, and nothing in the demo provider's cache.
    examples = Server(tmp_path / "home")
    request.addfinalizer(examples.close)
    await take_the_tour(tab, examples)
    reader = await new_tab()
    await reader.open_file(await tab.download("sharing.export", tmp_path))
    for each in tab, reader:
        for chip, kind in {"error": "error", "empty": "empty", "unverified": "answer"}.items():
            await each.get(f"count-{chip}").click()
            await expect(each.page.locator(".event:visible .kind")).to_have_text([kind])
        await expect(each.get("problems-only")).to_have_text("Unverified only")
        await each.get("count-unverified").click()
        await expect(each.get("problems-only")).to_have_attribute("aria-pressed", "false")

    await reader.page.set_viewport_size(PHONE)
    await reader.show_panel("cache")
    misses = await reader.page.locator(".cache-row:not([data-result=hit])").all()
    assert len(misses) > 1
    for miss in misses:
        await miss.click()
        why = reader.page.locator("[data-testid=cache-why]:visible")
        await expect(why).to_contain_text(f"#{await miss.get_attribute('data-seq')}")
    await reader.shot("frame-export-cache")


async def test_a_wide_graph_and_a_long_title_are_not_cut_off(new_tab, examples):
    tab = await new_tab(size=(1280, 720))
    await tab.open(examples, app="newsroom")
    await tab.show_panel("graph")
    await expect(tab.get("graph-node").get_by_text("exit_loop").last).to_be_in_viewport(ratio=1)
    await tab.shot("frame-graph")
    await tab.open(examples, app="weather")
    await tab.send("What is the weather in Oslo?")
    await tab.session_menu("sessions.rename")
    await tab.get("dialog-field").fill("A very long title. " * 200)
    await tab.get("confirm").click()
    await expect(tab.get("dialog")).to_have_count(0)
    await tab.session_menu("common.delete")
    for control in "dialog-close", "confirm":
        await expect(tab.get(control)).to_be_in_viewport(ratio=1)
    await tab.shot("frame-delete")
