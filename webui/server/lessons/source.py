"""The source of a lesson's app, to show beside the steps."""

import ast
from pathlib import Path

from webui.base.yaml_files import FileFormatError, read_text
from webui.hosting.discovery import AGENT_FILE


def source_files(app_dir: Path) -> list[Path]:
    """The app's code first, then its script and its lessons."""
    patterns = (AGENT_FILE, "*.py", "demo.yaml", "lesson*.md")
    return list(dict.fromkeys(path for each in patterns for path in sorted(app_dir.glob(each))))


def definition(app_dir: Path, name: str) -> str:
    """The statement of agent.py that defines this function, class or variable."""
    path = app_dir / AGENT_FILE
    source = read_text(path)
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise FileFormatError(path, f"{error.msg}.", line=error.lineno) from error
    for statement in statements:
        if name in _names(statement):
            first = [*getattr(statement, "decorator_list", ()), statement][0]
            return "\n".join(source.split("\n")[first.lineno - 1 : statement.end_lineno])
    raise FileFormatError(path, f"the lesson shows `{name}`, which is not defined here.")


def _names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=targets):
            return [ast.unparse(target) for target in targets]
        case ast.AnnAssign(target=target):
            return [ast.unparse(target)]
    return []
