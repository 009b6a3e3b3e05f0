"""Sessions, languages, themes, panes and keys."""

import re

import pytest

from tests.support.expecting import expect


async def session_menu(tab, item):
    await tab.get("session").first.hover()
    await tab.get("session-menu").first.click()
    await tab.get(item).click()


@pytest.mark.parametrize(
    ("locale", "dark", "size", "counted"),
    [("en-US", True, (1440, 900), "1 unverified"), ("zh-CN", False, (1280, 720), "1 个未经证实")],
)
async def test_one_click_fills_all_four_panels(new_tab, examples, locale, dark, size, counted):
    tab = await new_tab(locale=locale, dark=dark, size=size)
    await tab.open(examples)
    await tab.get("tour").click()
    await expect(tab.get("count-unverified")).to_have_text(counted)
    await tab.get("show-observations").click()
    await expect(tab.get("observation").last).to_contain_class("selected")
    await tab.shot(f"ui-tour-{locale}")
    await expect(tab.get("timeline").locator("[data-kind=retry]")).to_be_visible()
    for panel in "summaries", "cache":
        await tab.show_panel(panel)
        await expect(tab.get(f"panel-{panel}").locator("[data-seq]").first).to_be_attached()
    assert await tab.page.evaluate("document.querySelector('.header').scrollWidth") == size[0]


async def test_sessions_are_titled_linked_renamed_and_deleted(tab, new_tab, shop):
    shop.provider.queue("One", "Two")
    await tab.open(shop, app="shop")
    await tab.send("First question")
    first = tab.query
    await tab.get("new-session").click()
    await expect(tab.get("reply")).to_have_count(0)
    await tab.send("Second question")
    await expect(tab.get("session")).to_contain_text(["Second question", "First question"])

    other = await new_tab()
    await other.open(shop, **tab.query)
    await session_menu(tab, "sessions.rename")
    await tab.get("dialog-field").fill("茶")
    await tab.get("dialog-field").press("Enter")
    await expect(other.get("session").first).to_contain_text("茶")
    await session_menu(tab, "common.delete")
    await tab.get("confirm").click()
    await expect(other.get("welcome")).to_be_visible()
    await expect(tab.get("session")).to_have_count(1)

    await tab.get("session").get_by_text("First question").click()
    await expect(tab.get("reply")).to_have_text("One")
    assert tab.query == first


async def test_each_user_has_their_own_sessions(tab, shop):
    shop.provider.queue("One")
    await tab.open(shop, app="shop")
    await tab.send("Mine")
    await tab.get("user-id").click()
    await tab.get("dialog-field").fill("李 雷")
    await tab.get("confirm").click()
    await expect(tab.get("session")).to_have_count(0)
    assert tab.query == {"app": "shop", "userId": "李 雷"}


@pytest.mark.parametrize("query", [{"app": "nope"}, {"app": "shop", "session": "nope"}])
async def test_a_wrong_link_says_what_is_missing(tab, shop, query):
    await tab.open(shop, **query)
    await expect(tab.get("problem")).to_contain_text("nope")
    await expect(tab.get("welcome")).to_be_visible()


async def test_a_damaged_database_is_reported(tab, serve):
    server = serve({"a/agent.py": "from webui import LlmAgent\nroot_agent = LlmAgent(name='a')"})
    await tab.open(server)
    await expect(tab.get("sessions")).to_contain_text("first message")
    await tab.page.goto("about:blank")
    server.stop()
    [database] = (server.folder / "a" / ".turnscope").glob("*.db")
    for each in database.parent.glob(f"{database.name}*"):
        each.write_bytes(b"not a database" * 500)
    server.restart()
    await tab.open(server)
    await expect(tab.get("problem")).to_contain_text("damaged")


async def test_language_theme_pane_sizes_and_the_draft_are_remembered(tab, shop):
    await tab.open(shop, app="shop")
    await tab.get("composer").fill("Not sent yet")
    await tab.get("theme").click()
    await expect(tab.page.locator("body")).to_contain_class("body--dark")
    gutter = await tab.page.locator("[data-sizes=right]").bounding_box()
    await tab.page.mouse.move(gutter["x"], 400)
    await tab.page.mouse.down()
    await tab.page.mouse.move(740, 400)
    await tab.page.mouse.up()
    await tab.get("language").click()
    await expect(tab.get("new-session")).to_have_text("新建会话")
    await expect(tab.page.locator("html")).to_have_attribute("lang", "zh-CN")
    await expect(tab.page.locator("body")).to_contain_class("body--dark")
    await expect(tab.page.locator(".right")).to_have_css("width", "700px")
    await expect(tab.get("composer")).to_have_value("Not sent yet")


async def test_the_page_works_by_keyboard(tab, shop):
    shop.provider.queue("One")
    await tab.open(shop, app="shop")
    await tab.send("Hi")
    press = tab.page.keyboard.press
    await press("Escape")
    await press("k")
    await expect(tab.get("timeline").locator(".selected")).to_have_count(1)
    await press("3")
    await expect(tab.get("panel-cache")).to_be_visible()
    await press("e")
    await expect(tab.get("problems-only")).to_have_attribute("aria-pressed", "true")
    await press("?")
    await expect(tab.get("shortcut-sheet")).to_contain_text(re.compile("Presenter mode *P"))
    await tab.shot("ui-shortcuts")
    await tab.get("dialog-close").click()
    await expect(tab.page.locator(".q-dialog")).to_have_count(0)
    await press("n")
    await expect(tab.get("welcome")).to_be_visible()
    await press("/")
    await expect(tab.get("composer")).to_be_focused()


async def test_a_menu_takes_arrow_keys_and_its_button_shows_the_focus(tab, examples):
    await tab.open(examples, app="weather")
    await tab.get("model-picker").focus()
    await tab.page.keyboard.press("Shift+Tab")
    await expect(tab.get("app-picker")).not_to_have_css("box-shadow", "none")
    await tab.page.keyboard.press("Enter")
    await expect(tab.get("app-hotel_desk")).to_contain_text("cache")
    await expect(tab.page.locator(".q-menu")).to_be_focused()
    await tab.page.keyboard.press("ArrowDown")
    await tab.page.keyboard.press("ArrowDown")
    await expect(tab.get("app-hotel_desk")).to_be_focused()
    await tab.page.keyboard.press("Enter")
    await expect(tab.page).to_have_title("hotel_desk · Turnscope")


async def test_a_scripts_other_questions_stay_in_reach(tab, examples):
    await tab.open(examples, app="weather")
    await expect(tab.get("prompt")).to_have_count(3)
    first, second, third = await tab.get("prompt").all_inner_texts()
    await expect(tab.get("next-prompt")).to_have_count(0)
    await tab.send(second)
    await expect(tab.get("next-prompt")).to_have_text([first, third])
    await tab.get("next-prompt").last.click()
    await expect(tab.get("user-message")).to_have_text([second, third])
    await expect(tab.get("next-prompt")).to_have_text([first])


async def test_back_and_forward_move_between_sessions_and_the_theme_stays(tab, shop):
    shop.provider.queue("One", "Two")
    await tab.open(shop, app="shop")
    await tab.get("theme").click()
    await tab.send("First")
    await tab.get("new-session").click()
    await expect(tab.get("reply")).to_have_count(0)
    await tab.send("Second")
    await tab.page.go_back()
    await expect(tab.get("reply")).to_have_text("One")
    await tab.page.go_forward()
    await expect(tab.get("reply")).to_have_text("Two")
    await expect(tab.page.locator("body")).to_contain_class("body--dark")


async def test_a_load_error_goes_when_it_is_fixed(tab, serve, provider):
    source = "from webui import LlmAgent\nroot_agent = LlmAgent(name='a')\n"
    server = serve({"a/agent.py": source}, env=provider.env)
    provider.queue("One", "Two")
    await tab.open(server)
    await tab.send("Hi")
    (server.folder / "a/agent.py").write_text(f"{source}oops\n", encoding="utf-8")
    await expect(tab.get("app-error")).to_be_visible()
    await tab.send("Again", wait=False)
    await expect(tab.get("composer-problem")).to_contain_text("oops")
    (server.folder / "a/agent.py").write_text(source, encoding="utf-8")
    await tab.get("run-again").click()
    await expect(tab.get("reply").last).to_have_text("Two")
    await expect(tab.page.locator(".middle .callout.red")).to_have_count(0)
