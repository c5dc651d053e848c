"""Reads dodprof's commands and options from its own --help."""
import os
import re
import subprocess
from dataclasses import dataclass
from typing import Optional


@dataclass(frozen=True)
class Option:
    short: Optional[str]
    long: str
    value: Optional[str]  # its name in the help, such as FILE
    text: str

    @property
    def spellings(self) -> list[str]:
        return [self.short, self.long] if self.short else [self.long]

    @property
    def choices(self) -> list[str]:
        """The words of a text such as "Use colour: auto, always or never"."""
        plain = re.sub(r" \(.*?\)", "", self.text)
        listed = re.search(r"(?:^|: )((?:[a-z0-9]+,? )+?or [a-z0-9]+)", plain)
        words = re.findall(r"\w+", listed[1]) if listed and self.value else []
        return [word for word in words if word != "or"]


@dataclass(frozen=True)
class Command:
    name: str  # "" for plain `dodprof PROG`
    arguments: str
    summary: str
    options: list[Option]
    examples: list[str]

    @property
    def verbs(self) -> list[str]:
        """The literal words among its arguments, as in `kernels list`."""
        return re.findall(r"(?<![-\w])[a-z]+\b", self.arguments)

    @property
    def runs_program(self) -> bool:
        return "PROG" in self.arguments


@dataclass(frozen=True)
class Program:
    version: str
    commands: list[Command]  # the plain one first
    kernels: list[str]


def output(*command: str) -> str:
    return subprocess.run(command, env={**os.environ, "LC_ALL": "C.UTF-8", "NO_COLOR": "1"},
                          check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def section(title: str, text: str) -> list[str]:
    found = re.search(rf"^{title}.*:\n((?:  .*\n)+)", text, re.M)
    return [line.strip() for line in found[1].splitlines()] if found else []


def read_option(line: str) -> Option:
    found = re.fullmatch(r"(?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(.*)", line)
    if not found:
        raise SystemExit(f"cannot read this line of --help: {line}")
    return Option(found[1], found[2], found[3], found[4])


def read_command(name: str, text: str) -> Command:
    usage, summary = text.split("\n\n")[:2]
    options = section("Application Options", text) + section("Help Options", text)
    return Command(name, usage.partition("]")[2].strip(), " ".join(summary.split()).rstrip("."),
                   [read_option(line) for line in options], section("Examples", text))


def read_program(path: str) -> Program:
    text = output(path, "--help")
    names = [line.split()[0] for line in section("Commands", text)]
    commands = [read_command(name, output(path, name, "--help")) for name in names]
    kernels = [line.split()[0] for line in output(path, "kernels", "list").splitlines()[1:] if line]
    return Program(output(path, "--version").split()[-1], [read_command("", text), *commands],
                   kernels)
