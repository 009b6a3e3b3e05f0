"""Results as JUnit XML, for CI servers."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from .results import EvalResult

# XML 1.0 cannot hold these at all, not even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(app_name: str, results: Sequence[EvalResult]) -> bytes:
    statuses = [result.status for result in results]
    totals = {
        "name": _text(app_name),
        "tests": str(len(results)),
        "failures": str(statuses.count("failed")),
        "errors": str(statuses.count("error")),
        "time": f"{sum(result.duration for result in results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for result in results:
        names = {"classname": _text(app_name), "name": _text(result.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{result.duration:.3f}")
        if result.status != "passed":
            report = _text(result.report())
            tag = "failure" if result.status == "failed" else "error"
            ElementTree.SubElement(case, tag, message=report.partition("\n")[0]).text = report
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml


def _text(text: str) -> str:
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)
