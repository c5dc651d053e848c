"""Fills a template with what dodprof's --help says, so that the man page and the completions
cannot drift from it. Usage: generate.py DODPROF TEMPLATE"""
import re
import shlex
import sys
from pathlib import Path
from typing import Callable

from help_text import Command, Option, Program, read_program

VALUE_KINDS = {"FILE": "file", "OUT": "file", "DIR": "folder", "PID": "process"}


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + escaped if escaped.startswith(".") else escaped


def man_usage(command: Command) -> str:
    return rf"\fBdodprof {command.name}\fR [\fIOPTIONS\fR] {roff(command.arguments)}".replace(
        r" \fR [", r"\fR [")


def man_command(command: Command, plain: Command) -> list[str]:
    lines = [f".SS {' '.join(['dodprof', command.name or 'PROG'])}", roff(command.summary) + "."]
    shared = [o for o in command.options if command is not plain and o in plain.options]
    for option in command.options:
        if option not in shared:
            names = ", ".join(rf"\fB{roff(name)}\fR" for name in option.spellings)
            value = rf"=\fI{option.value}\fR" if option.value else ""
            lines += [".TP", names + value, roff(option.text)]
    if len(shared) > 1:
        names = ", ".join(rf"\%\fB{roff(option.long)}\fR" for option in shared)
        lines += [".PP", rf"It also takes these options of \fBdodprof PROG\fR: {names}."]
    return [*lines, ".PP", ".RS", ".EX", *map(roff, command.examples), ".EE", ".RE"]


def bash_value(option: Option) -> str:
    return " ".join(option.choices) or "<" + VALUE_KINDS.get(option.value or "", "other") + ">"


def bash_command(command: Command) -> list[str]:
    options = " ".join(name for option in command.options for name in option.spellings)
    values = " ".join(f"[{name}]={shlex.quote(bash_value(option))}"
                      for option in command.options if option.value for name in option.spellings)
    return [f"    {shlex.quote(command.name)})",
            f"        options={shlex.quote(options)}",
            f"        values=({values})",
            f"        verbs={shlex.quote(' '.join(command.verbs))}",
            f"        runs_program={str(command.runs_program).lower()}",
            "        ;;"]


def zsh_option(option: Option, name: str) -> str:
    text = re.sub(r"([][:\\])", r"\\\1", option.text)
    if not option.value:
        return shlex.quote(f"{name}[{text}]")
    actions = {"file": "_files", "folder": "_files -/", "process": "_pids"}
    action = actions.get(VALUE_KINDS.get(option.value, ""), " ")
    if option.choices:
        action = f"({' '.join(option.choices)})"
    joint = "=" if name == option.long else ""
    return shlex.quote(f"*{name}{joint}[{text}]:{option.value}:{action}")


def zsh_command(command: Command) -> list[str]:
    specs = [zsh_option(option, name) for option in command.options for name in option.spellings]
    if command.runs_program:
        specs += ["'(-)1:program:_dodprof_program'", "'*::argument:_files'"]
    elif command.verbs:
        specs += [f"'1:action:({' '.join(command.verbs)})'", "'2:kernel:compadd -a kernels'"]
    else:
        specs += ["'*:file:_files'"]
    return [f"    {shlex.quote(command.name)}) specs=(", *(" " * 8 + spec for spec in specs),
            "    ) ;;"]


def parts(program: Program) -> dict[str, str]:
    def each(write: Callable[[Command], list[str]]) -> str:
        return "\n".join(line for command in program.commands for line in write(command))

    named = program.commands[1:]
    return {
        "VERSION": program.version,
        "KERNELS": " ".join(program.kernels),
        "NAMES": " ".join(command.name for command in named),
        "MAN_USAGE": "\n.br\n".join(map(man_usage, program.commands)),
        "MAN_COMMANDS": each(lambda command: man_command(command, program.commands[0])),
        "BASH_COMMANDS": each(bash_command),
        "ZSH_COMMANDS": each(zsh_command),
        "ZSH_SUMMARIES": "\n    ".join(shlex.quote(f"{c.name}:{c.summary}") for c in named),
    }


def main() -> None:
    filling = parts(read_program(sys.argv[1]))
    template = Path(sys.argv[2]).read_text(encoding="utf-8")
    sys.stdout.buffer.write(re.sub(r"@([A-Z_]+)@", lambda m: filling[m[1]], template).encode())


if __name__ == "__main__":
    main()
