"""The slowest that a bundled demo pattern or the highlighter gets on repetitive text.

Usage: python tests/bench/patterns.py
"""

import time
from pathlib import Path

from webui.demo.script import read_script
from webui.ui.render.markdown import markdown

APPS = Path(__file__).parents[2] / "apps"
LONGEST_STALL = 0.25
LENGTH = 20_000
UNITS = [
    *(
        "a1",
        "1",
        "中",
        " ",
        "1,",
        "1.",
        "\n",
        "a\n",
        "a ",
        "/* ",
        "<a ",
        "a(",
        '"\\',
        "[",
        "12:30 ",
    ),
    *("compare ", "quiet ", "note: ", '"city": "', "1 apples ", "For: ", "Headline: "),
]
LANGUAGES = [
    "c",
    "cpp",
    "java",
    "csharp",
    "python",
    "js",
    "bash",
    "html",
    "markdown",
    "yaml",
    "sql",
]


def patterns(rules):
    for rule in rules:
        for conditions in filter(None, (rule, rule.unless)):
            yield from (value for _, value in conditions if hasattr(value, "search"))
        yield from patterns(rule.then or [])


def slowest(work):
    """The CPU seconds of the worst case, and its name."""

    def timed(name, function, unit):
        started = time.process_time()
        function(unit * (LENGTH // len(unit)))
        return time.process_time() - started, f"{name} on {unit!r}"

    return max(timed(name, function, unit) for name, function in work for unit in UNITS)


def fence(language):
    markdown(f"```{language}\nwarm up\n```")
    return lambda text: markdown(f"```{language}\nx{text}x\n```")


def main():
    scripts = [read_script(path.parent) for path in APPS.rglob("demo.yaml")]
    found = {pattern for script in scripts for pattern in patterns(script.rules)}
    rows = {
        "Demo patterns": slowest((each.pattern, each.search) for each in found),
        "Code fences": slowest((each, fence(each)) for each in LANGUAGES),
    }
    for row, (seconds, case) in rows.items():
        print(f"{row}: {seconds:.3f} s of CPU (at most {LONGEST_STALL}), for {case}")
    return int(any(seconds > LONGEST_STALL for seconds, _ in rows.values()))


if __name__ == "__main__":
    raise SystemExit(main())
