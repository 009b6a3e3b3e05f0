"""`turnscope create`"""

from pathlib import Path

import click

_TEMPLATES = Path(__file__).with_name("templates")
_FIRST_MESSAGES = {
    "plain": "How many apples are in stock?",
    "react": "What do 7 pears cost?",
    "plan": "A train covers 120 km in 90 minutes. How far does it go in 4 hours?",
    "reflection": "Write a notice that the lift is out of order until Monday.",
    "workflow": "Why is the sky blue?",
}


@click.command()
@click.argument("folder", metavar="NAME", type=click.Path(path_type=Path))
@click.option(
    "-t",
    "--template",
    type=click.Choice(list(_FIRST_MESSAGES)),
    default="plain",
    show_default=True,
    help="The kind of agent.",
)
def create(folder: Path, template: str) -> None:
    """Write a new app into the folder NAME."""
    from webui.base.errors import SettingsError
    from webui.base.files import write_whole
    from webui.runtime.apps.app import validate_app_name

    name = folder.resolve().name
    try:
        validate_app_name(name)
    except ValueError as error:
        raise SettingsError(str(error)) from error
    source = (_TEMPLATES / f"{template}.py").read_text(encoding="utf-8")
    files = {
        "agent.py": source.replace('"my_app"', f'"{name}"'),
        ".env.example": (_TEMPLATES / "env.example").read_text(encoding="utf-8"),
        ".gitignore": ".env\n__pycache__/\n",
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise SettingsError(f"{folder} is not empty.", remedy="Choose another name.")
        for file, text in files.items():
            write_whole(folder / file, text)
    except OSError as error:
        raise SettingsError(f"Cannot write to {folder}: {error.strerror}.") from error
    typed = f'"{folder}"' if " " in str(folder) else folder
    click.echo(
        f"Created {folder / 'agent.py'}. Next:\n\n"
        f"  turnscope web {typed}\n\n"
        "The page helps you to connect a model. To stay in the terminal instead, copy\n"
        f"{folder / '.env.example'} to {folder / '.env'}, fill it in, and run:\n\n"
        f'  turnscope run {typed} "{_FIRST_MESSAGES[template]}"'
    )
