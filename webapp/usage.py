"""What `skysift --help` prints. Commands are read as text, since importing them needs a data folder."""

import ast
from pathlib import Path

# skysift starts the first two itself, and the last is for its developers.
UNLISTED = {"run_job", "run_watch", "train_starter"}
FROM_DJANGO = {"changepassword": "Set a user's password.", "createsuperuser": "Make an admin."}


def overview() -> str:
    listed = summaries()
    width = max(map(len, listed))
    return "\n".join(
        [
            "usage: skysift COMMAND [OPTIONS]",
            "",
            "Commands:",
            *(f"  {name:{width}}  {listed[name]}" for name in sorted(listed)),
            "",
            "To look around, run `skysift serve --demo`.",
            "`skysift COMMAND --help` lists a command's options, and `skysift --version` names the release.",
        ]
    )


def summaries() -> dict[str, str]:
    """The first sentence of each public command's help."""
    files = Path(__file__).parent.glob("*/management/commands/[!_]*.py")
    helps = {file.stem: _help_in(file) for file in files if file.stem not in UNLISTED}
    return FROM_DJANGO | {name: f"{text.split('. ')[0].rstrip('.')}." for name, text in helps.items() if text}


def _help_in(file: Path) -> str:
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text
    return ""
