"""Results as JUnit XML, for CI servers."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from webui.base.keys import redact

from .results import EvalResult

# XML 1.0 cannot hold these at all, not even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class ReportedRun(NamedTuple):
    """What a report needs of a run."""

    name: str
    status: str
    seconds: float
    report: str
    models: str
    judged_by: str

    @classmethod
    def of(cls, result: EvalResult, suffix: str = "") -> "ReportedRun":
        models = ", ".join(result.measures.usage)
        name = result.name + suffix
        return cls(name, result.status, result.duration, result.report(), models, result.judged_by)


def junit_xml(app_name: str, cases: Sequence[ReportedRun]) -> bytes:
    """A wrong answer is a `failure`. What does not judge the agent is an `error`, with a type."""
    statuses = [each.status for each in cases]
    passed, failed = statuses.count("passed"), statuses.count("failed")
    totals = {
        "name": _text(app_name),
        "tests": str(len(cases)),
        "failures": str(failed),
        "errors": str(len(cases) - passed - failed),
        "time": f"{sum(each.seconds for each in cases):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    if models := dict.fromkeys(each.models for each in cases if each.models):
        properties = ElementTree.SubElement(suite, "properties")
        for model in models:
            ElementTree.SubElement(properties, "property", name="model", value=_text(model))
    for each in cases:
        names = {"classname": _text(app_name), "name": _text(each.name)}
        element = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.3f}")
        if each.judged_by:
            judge = {"name": "judged_by", "value": _text(each.judged_by)}
            ElementTree.SubElement(ElementTree.SubElement(element, "properties"), "property", judge)
        if each.status != "passed":
            report = _text(each.report)
            tag = "failure" if each.status == "failed" else "error"
            said = {"type": each.status, "message": report.partition("\n")[0]}
            ElementTree.SubElement(element, tag, said).text = report
        elif each.judged_by:
            note = f"It passed in the opinion of {each.judged_by}, which is a model."
            ElementTree.SubElement(element, "system-out").text = _text(note)
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml


def _text(text: str) -> str:
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], redact(text))
