"""Failures on the Chinese page: our words in Chinese, and the provider's as they came."""

from tests.support.expecting import expect
from tests.support.provider import Reply, call, error

FAILURES = [
    ([error(401, "Wrong key")], "密钥被拒绝", "Wrong key", "请确认密钥"),
    ([error(402, "Pay up")], "额度已用完", "Pay up", "请充值"),
    ([error(404, "Unknown model")], "没有这个模型", "Unknown model", "请核对模型名称"),
    ([error(404, "No route")], "没有模型应答", "No route", "核对 LLM_BASE_URL"),
    ([error(400, "It does not support tools")], "不支持工具调用", "support tools", "改用不依赖"),
    ([Reply(reasoning="Hm", finish="length")], "上限就用完了", "推理就用完了", "请调高或去掉"),
    ([Reply("")], "回复是空的", "空白的回复", "请重试"),
    (
        [call("price", item="tea")] * 5,
        "陷入了循环",
        "连续 5 次以相同的参数调用 price",
        "需要轮询的工具",
    ),
]


async def test_a_failed_turn(new_tab, shop):
    tab = await new_tab(locale="zh-CN")
    await tab.open(shop, app="shop")
    for replies, headline, quoted, remedy in FAILURES:
        shop.provider.queue(*replies)
        await tab.send("你好")
        await expect(tab.get("error").last.locator("b")).to_contain_text(headline)
        await expect(tab.get("error").last).to_contain_text(quoted)
        await expect(tab.get("remedy").last).to_contain_text(remedy)
        row = tab.get("timeline").locator("[data-kind=error]").last
        await expect(row).to_contain_text(headline)


async def test_the_connection_test_a_wrong_link_and_a_lost_connection(new_tab, shop):
    tab = await new_tab(locale="zh-CN")
    await tab.open(shop, app="shop", session="gone")
    await expect(tab.get("problem")).to_contain_text("找不到这个会话")
    await expect(tab.page.locator("#popup")).to_contain_text("连接")
    shop.provider.respond = lambda _: error(401, "Wrong key")
    await tab.get("model-picker").click()
    await tab.get("connect-model").click()
    await tab.get("model-test").click()
    fault = tab.get("findings").locator("[data-level=fault]")
    for words in "密钥被拒绝", "Wrong key", "请确认密钥":
        await expect(fault).to_contain_text(words)
