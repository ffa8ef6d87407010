"""docs/commands.md, made from the commands themselves."""

from pathlib import Path

from typer.main import get_command

from kfork.cli.main import app

PAGE = Path(__file__).parents[2] / "docs/commands.md"
_TOP = """# Commands

`make docs` writes this page from the commands' own help. `kfork -C DIR …` runs any of them as if started in `DIR`, and
`kfork --install-completion` sets up your shell. [Scripting](scripting.md) has the exit codes and JSON.
"""


def commands(command=None, words=("kfork",)):
    """Each command that does something, by the words that call it."""
    command = command or get_command(app)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))
    if not hasattr(command, "commands"):
        yield words, command


def _row(option):
    names = ", ".join(f"`{name}`" for name in (*option.opts, *option.secondary_opts))
    value = "" if option.is_flag else option.metavar or "\\|".join(option.type.choices)
    default = getattr(option.default, "value", option.default)
    is_told = default is not None and default is not False and not option.required
    said = f" Default: {'on' if default is True else f'`{default}`'}." * is_told + " Required." * option.required
    return f"| {names} {value}".rstrip() + f" | {option.help}{said} |"


def reference():
    parts = [_TOP]
    for words, command in commands():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        options = [one for one in command.params if one.param_type_name == "option"]
        usage = " ".join((*words, *(one.metavar or one.name.upper() for one in arguments)))
        told = "".join(f" `{one.metavar}`: {one.help}" for one in arguments if one.help)
        table = "".join(f"\n{row}" for row in ("| Option | Meaning |", "|---|---|", *map(_row, options)))
        parts.append(f"## `{usage}`\n\n{command.help}{told}\n" + f"{table}\n" * bool(options))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
