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
    """Yield each command that is not just a group, with the words that call it."""
    command = command or get_command(app)
    if not hasattr(command, "commands") or command.invoke_without_command:
        yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def reference():
    """Return the text of docs/commands.md."""
    return "\n".join([_TOP, *(_section(words, command) for words, command in commands())])


def _section(words, command):
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    options = [one for one in command.params if one.param_type_name == "option"]
    usage = " ".join((*words, *(one.metavar or one.name.upper() for one in arguments)))
    arguments_help = "".join(f" `{one.metavar}`: {one.help}" for one in arguments if one.help)
    lines = [f"## `{usage}`", "", f"{command.help}{arguments_help}"]
    if options:
        lines += ["", "| Option | Meaning |", "|---|---|", *map(_row, options)]
    return "\n".join(lines) + "\n"


def _row(option):
    usage = ", ".join(f"`{name}`" for name in (*option.opts, *option.secondary_opts))
    if not option.is_flag:
        usage += " " + (option.metavar or "\\|".join(option.type.choices))
    return f"| {usage} | {option.help}{_default_of(option)} |"


def _default_of(option):
    default = getattr(option.default, "value", option.default)
    if option.required:
        return " Required."
    if default is None or default is False:
        return ""
    return " Default: on." if default is True else f" Default: `{default}`."


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
