"""Builds a project, has it patched, and checks that nothing it can observe has changed."""
import json
import os
import re
import shlex
import subprocess
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from .project import Project

ROOT = Path(__file__).resolve().parents[3]
FORCE = Path(os.environ.get("DODPROF_BUILD", ROOT / "build")).resolve() / "tests/rewrite/force"
WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers", "-Wno-missing-braces"]
# ASan's allocator often aligns a block to 64 bytes by chance, so one build keeps libc's.
SANITIZERS = {"gcc": "address,undefined", "clang": "undefined"}
ENVIRONMENT = {**os.environ, "LC_ALL": "C", "ASAN_OPTIONS": "detect_leaks=1", "UBSAN_OPTIONS": ""}
COMMENT = re.compile(rb"/\*.*?\*/|//[^\r\n]*", re.S)
MEMBER_COMMENT = re.compile(rb"(?m)^(.*?)/[*/] (\w+): .*\n(?=(.*))")


@dataclass(frozen=True)
class Verdict:
    """`outcome` is patched, refused or broken. It is sound after a self-check that passes, and
    unsound when the unpatched program is at fault."""
    outcome: str
    why: str = ""


class Failure(Exception):
    pass


def run(folder: Path, *command: str | Path,
        given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, cwd=folder, input=given, capture_output=True, timeout=240,
                              env={**ENVIRONMENT, "PWD": str(folder)})
    except subprocess.TimeoutExpired:
        raise Failure(f"{Path(command[0]).name} hangs") from None


def output(what: str, done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").splitlines()
        telling = [line for line in lines if re.search("error|ERROR|FAILED", line)] + lines + [""]
        raise Failure(f"{what}: exit {done.returncode}: {telling[0]}")
    return done.stdout


def compile_command(project: Project, compiler: str) -> list[str]:
    if project.language == "C++":
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    return [compiler, f"-std={project.standard}", "-O0", *WARNINGS]


def build_and_run(project: Project, folder: Path, compiler: str, name: str, *flags: str) -> bytes:
    objects = ["vendor.o"] if project.prebuilt else []
    output(f"{compiler} fails", run(folder, *compile_command(project, compiler), *flags,
                                    *project.units, *objects, "-fuse-ld=lld", "-o", name))
    return output(f"the {compiler} build fails when run", run(folder, folder / name))


def lay_out(project: Project, folder: Path) -> bytes:
    """Writes the project, builds it as `prog`, and returns what that prints."""
    for name, text in project.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
    command = compile_command(project, project.compiler)
    entries = [{"directory": str(folder), "file": unit,
                "command": shlex.join([*command, "-g", "-c", unit])} for unit in project.units]
    (folder / "compile_commands.json").write_text(json.dumps(entries, indent=2) + "\n")
    if project.prebuilt:
        output("the prebuilt object fails",
               run(folder, *compile_command(project, "gcc"), "-x", project.language.lower(), "-c",
                   "-", "-o", "vendor.o", given=project.prebuilt))
    return build_and_run(project, folder, project.compiler, "prog", "-g")


def check_behaviour(project: Project, folder: Path, expected: bytes) -> None:
    for compiler, sanitizers in SANITIZERS.items():
        printed = build_and_run(project, folder, compiler, f"prog-{compiler}",
                                f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all")
        for old, new in zip_longest(expected.split(b"\n"), printed.split(b"\n")):
            if old != new:
                raise Failure(f"the {compiler} build prints {new!r}, not {old!r}")


def check_text(project: Project, folder: Path) -> None:
    patched = {name: (folder / name).read_bytes() for name in project.files}
    if patched == project.files:
        raise Failure("the diff changes nothing")
    for name, text in patched.items():
        if set(re.findall(rb"\r?\n", text)) != set(re.findall(rb"\r?\n", project.files[name])):
            raise Failure(f"the line endings of {name} changed")
    old, new = (Counter(COMMENT.findall(b"".join(files.values())))
                for files in (project.files, patched))
    if lost := old - new:
        raise Failure(f"a comment is lost: {next(iter(lost))!r}")
    for before, member, after in MEMBER_COMMENT.findall(b"".join(patched.values())):
        if not re.search(rb"\b%s\b" % member, before.strip() or after):
            raise Failure(f"the comment on {member.decode()} has left its declaration")


def patch_and_check(project: Project, folder: Path, expected: bytes) -> Verdict:
    done = run(folder, FORCE, folder / "prog", project.type_name, project.layout)
    said = done.stderr.decode(errors="replace").replace(f"{folder}/", "")
    # A sanitizer's report exits with 1 too.
    if done.returncode == 1 and (reason := re.search(r"(?m)^refused: (.*)", said)):
        return Verdict("refused", reason[1])
    diff = output("force fails", done)
    (folder / "change.diff").write_bytes(diff)
    output("the diff does not apply", run(folder, "patch", "-p1", "--batch", given=diff))
    check_text(project, folder)
    check_behaviour(project, folder, expected)
    return Verdict("patched")


def judge(project: Project, folder: Path, self_check: bool = False) -> Verdict:
    """With `self_check`, holds the unpatched program to the standard of a patched one."""
    folder = folder.resolve()
    try:
        expected = lay_out(project, folder)
        if self_check:
            check_behaviour(project, folder, expected)
            return Verdict("sound")
    except Failure as failure:
        return Verdict("unsound", str(failure))
    try:
        return patch_and_check(project, folder, expected)
    except Failure as failure:
        return Verdict("broken", str(failure))
