"""A batch's runs as CSV, for a spreadsheet."""

import csv
import io
import re

from webui.base.keys import redact
from webui.base.plain import plain_text
from webui.experiments.setup import TurnSetup
from webui.hosting.project import Project

from .batch import Batch
from .variants import LETTERS, describe

_HEADER = (
    "case, message, column, variant, run, status, outcome, verdict, flags, tools, model, tokens, "
    "seconds, answer, problem, prompt, command, judged_by"
)
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


async def results_csv(project: Project, batch: Batch) -> bytes:
    """One row for each run that has ended. The byte-order mark tells Excel that it is UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_HEADER.split(", "))
    for trial in sorted(batch.tasks, key=lambda each: (each.case, each.variant)):
        if trial.state not in ("done", "crashed"):
            continue
        case, result = batch.cases[trial.case], await batch.result(project, trial)
        measures, setup = result.measures, batch.variants[trial.variant]
        cells = (
            case.name,
            result.message or (case.test.turns[-1].user if case.test else ""),
            LETTERS[trial.variant],
            describe(setup, batch.variants),
            trial.round + 1,
            result.status,
            measures.outcome,
            measures.judgement,
            " ".join(measures.flags),
            " > ".join(measures.path),
            ", ".join(measures.usage),
            measures.tokens,
            round(measures.seconds, 3),
            result.answer,
            result.report(),
            _edited_texts(setup),
            batch.command if case.test else None,
            result.judged_by,
        )
        writer.writerow(_as_text(each) if isinstance(each, str) else each for each in cells)
    return text.getvalue().encode("utf-8-sig")


def _edited_texts(setup: TurnSetup) -> str:
    texts = [f"instruction of {agent}:\n{text}" for agent, text in setup.instructions.items()]
    texts += [f"description of {tool}:\n{text}" for tool, text in setup.descriptions.items()]
    return "\n\n".join(texts)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a formula. After an apostrophe, it is text."""
    return ("'" if _FORMULA.match(cell) else "") + plain_text(redact(cell))
