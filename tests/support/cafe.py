"""The app of docs/walkthrough.md, read from that page."""

import re
from pathlib import Path

from tests.support.server import write_files

_PAGE = Path(__file__).parents[2] / "docs/walkthrough.md"


def write_cafe(parent):
    blocks = re.findall(r"```\w+\n# (cafe/\S+)\n(.*?)```", _PAGE.read_text("utf-8"), re.DOTALL)
    return write_files(parent, dict(blocks)) / "cafe"


def fix(cafe, old="get(drink)", new="get(drink.lower())"):
    agent = cafe / "agent.py"
    agent.write_text(agent.read_text("utf-8").replace(old, new), "utf-8")
