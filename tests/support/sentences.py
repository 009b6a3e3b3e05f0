"""Finds the sentences of our errors and notices in the source, with `{}` for each value."""

import ast
import builtins
import re

from webui.base.paths import STATIC_DIR

PACKAGE = STATIC_DIR.parent / "webui"

_NOT_IN_THE_PAGE = re.compile(
    r"cli/|server/(mcp/|api/|guard|listening)|insights/|demo/|sources/watch/hook/|hosting/reading"
)
_ALL_ABOUT_PROBLEMS = re.compile(r"(problems|failures|errors|lacking)\.py$")
_HOLDS_A_PROBLEM = re.compile(r"message|remed|problem|warning|advice|hint")
_READ_BY_OTHERS = re.compile(r"logger\.|re\.|ToolError$")
"""The terminal shows what is logged, and a model reads a tool's error."""
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?]) +(?=[A-Z{`])|(?<=^\{\}) (?=[A-Z])|\n+")


def every_sentence():
    nodes = (node for path in PACKAGE.rglob("*.py") for node in ast.walk(_parse(path)))
    texts = (node for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr))
    return {each for node in texts for each in _sentences(node)}


def sentences_of_problems():
    """Maps each sentence that an error or a notice may show in the page to its file."""
    found = {}
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        if not _NOT_IN_THE_PAGE.match(name):
            tree = _parse(path)
            for node in [tree] if _ALL_ABOUT_PROBLEMS.search(name) else _problems(tree):
                found |= dict.fromkeys(filter(_is_whole, _sentences(node)), name)
    return found


def _parse(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def _problems(tree):
    """Yields the expressions that make a problem, and the values of the names in them."""
    calls = [node for node in ast.walk(tree) if _makes_a_problem(node)]
    names = {each.id for node in calls for each in ast.walk(node) if isinstance(each, ast.Name)}
    yield from calls
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names:
            yield node.value


def _makes_a_problem(node):
    if isinstance(node, ast.keyword):
        return bool(_HOLDS_A_PROBLEM.match(node.arg or ""))
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).endswith(("Error", "Notice"))
    return isinstance(node, ast.Raise)


def _sentences(node):
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.Call(func=func) if _is_read_by_others(ast.unparse(func)):
            return
        case ast.Constant(value=str(text)):
            yield from _split(text)
        case ast.JoinedStr(values=parts):
            yield from _split("".join(p.value if type(p) is ast.Constant else "{}" for p in parts))
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _sentences(child)


def _is_read_by_others(function):
    is_builtin_error = function.endswith("Error") and hasattr(builtins, function)
    return is_builtin_error or _READ_BY_OTHERS.match(function)


def _split(text):
    return (each.strip() for each in _BETWEEN_SENTENCES.split(text))


def _is_whole(text):
    return text.endswith((".", "?", ": {}")) and " " in text and re.search(r"\w\W+\w{2}", text)
