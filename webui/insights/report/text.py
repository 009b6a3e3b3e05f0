"""Writes a report as a short text: first the problems, then an outline of the turns."""

from collections.abc import Iterator

from ..digest import local_time
from .outline import outline, size_of
from .problems import ReportedProblem
from .quoting import DATA_NOTICE, block, name_of, quoted
from .turns import SessionReport

BUDGET = 8_000
"""The text's size in UTF-8 bytes. Even as dense JSON or Chinese, that is about 4,000 tokens."""

_EVIDENCE_ROWS = 3
_EVIDENCE_CHARS = 300
_TRACEBACK_LINES = 12
_TRACEBACK_LINE_CHARS = 160


def report_text(report: SessionReport, budget: int = BUDGET) -> str:
    """What does not fit in the budget is cut or counted, and the text says where."""
    head = [*_heading(report), DATA_NOTICE, "", *_problems(report, budget // 2), ""]
    foot = []
    if info := report.info:
        command = f"turnscope show APP_DIR {name_of(info.id)} --row N"
        foot = ["", f"To read row #N whole: `{command}`, or the MCP tool read_row."]
    return "\n".join([*head, *outline(report, budget - size_of([*head, *foot])), *foot])


def _heading(report: SessionReport) -> Iterator[str]:
    if not (info := report.info):
        return
    count = len(report.turns)
    facts = [
        f"Session {name_of(info.id)} of {name_of(info.app_name)}",
        info.name and quoted(info.name, 100),
        f"{local_time(info.updated):%Y-%m-%d %H:%M}",
        ", ".join(map(name_of, report.models[-3:])),
        f"{count} turn{'s' * (count != 1)}",
        info.parent_id and f"a fork of {name_of(info.parent_id)}",
        f"{report.rewound_turns} rewound and left out" if report.rewound_turns else None,
    ]
    yield " · ".join(filter(None, facts))


def _problems(report: SessionReport, budget: int) -> list[str]:
    found = [(f"Turn {t.number}", each) for t in reversed(report.turns) for each in t.problems]
    found += (("Outside the turns", each) for each in reversed(report.other_problems))
    if not found:
        return ["The rules found no problem. They cannot tell whether an answer is right."]
    lines = [f"Problems: {len(found)}, the latest turn first"]
    for number, (place, problem) in enumerate(found, 1):
        more = list(_problem(f"{number}. {place}", problem))
        if number > 1 and size_of([*lines, *more]) > budget:
            return [*lines, f"… and {len(found) - number + 1} more. `show --json` lists them all."]
        lines += more
    return lines


def _problem(place: str, problem: ReportedProblem) -> Iterator[str]:
    tool = problem.tool or ""
    yield f"{place}: {problem.message.replace(tool, name_of(tool), 1)}"
    if earlier := problem.evidence[:-_EVIDENCE_ROWS]:
        yield f"   … {len(earlier)} more, from #{earlier[0].seq} on"
    for row in problem.evidence[-_EVIDENCE_ROWS:]:
        yield f"   #{row.seq} {quoted(row.text, _EVIDENCE_CHARS)}"
    trace = block(problem.traceback or "", "   ")
    if len(trace) > _TRACEBACK_LINES:
        yield f"   … the last {_TRACEBACK_LINES} of {len(trace)} lines:"
    for line in trace[-_TRACEBACK_LINES:]:
        yield line[:_TRACEBACK_LINE_CHARS] + "…" * (len(line) > _TRACEBACK_LINE_CHARS)
    if problem.remedy:
        yield f"   Remedy: {' '.join(problem.remedy[: 2 * _EVIDENCE_CHARS].split())}"
