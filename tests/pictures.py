"""Makes every picture of the docs: `python -m tests.pictures`."""

import os
import tempfile
from pathlib import Path

import pytest
from PIL import Image

from tests.support.expecting import expect

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("locale", "name"), [("en-US", "screenshot"), ("zh-CN", "screenshot.zh")])
async def test_the_tour(new_tab, examples, locale, name):
    tab = await new_tab(locale=locale)
    await tab.open(examples, app="researcher", userId="user" if locale == "en-US" else "用户")
    await tab.get("tour").click()
    await expect(tab.get("verdict").last).to_have_attribute("data-verdict", "unverified")
    await tab.turn_ended()
    await expect(tab.page.locator(".session.active")).to_contain_text("3")
    await tab.page.mouse.move(0, 0)
    await tab.shot(name)


def main():
    with tempfile.TemporaryDirectory() as shots:
        os.environ["TURNSCOPE_SHOTS"] = shots
        if failed := pytest.main(["-q", __file__, str(ROOT / "tests/browser/test_walkthrough.py")]):
            raise SystemExit(failed)
        for shot in Path(shots).iterdir():
            # A palette makes the file a third of the size.
            small = (
                Image.open(shot)
                .convert("RGB")
                .quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3)
            )
            small.save(ROOT / "docs/pictures" / shot.name, optimize=True)


if __name__ == "__main__":
    main()
