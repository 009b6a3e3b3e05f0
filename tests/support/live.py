"""Starts a live link as a teacher does."""

from tests.support.expecting import expect


async def join(new_tab, link, **options):
    phone = await new_tab(size=(390, 800), **options)
    await phone.page.goto(link)
    await expect(phone.get("live-status")).not_to_be_empty()
    return phone


async def share_live(tab, place="This computer only"):
    """Gives the link. The place is always on loopback, so no test opens a port to a network."""
    await tab.get("present").click()
    await tab.get("share-live").click()
    await tab.get("live-place").click()
    await tab.page.get_by_role("option", name=place).click()
    await expect(tab.get("dialog")).to_contain_text(place)
    await tab.get("live-start").click()
    link = await tab.get("live-link").text_content()
    assert link.startswith("http://127.0.0.1:")
    await tab.shot("live-dialog")
    await tab.get("dialog-close").click()
    await tab.get("leave-presenter").click()
    return link


async def stop_sharing(tab):
    await tab.get("live-chip").click()
    await tab.get("live-stop").click()
    await expect(tab.get("live-chip")).to_have_count(0)
