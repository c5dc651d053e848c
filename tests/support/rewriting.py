"""A small project for the rewriter: build it, ask for a diff, apply that and build again."""
import os
import subprocess
from pathlib import Path

from harness import BUILD, DODPROF, run

FORCE = BUILD / "tests/rewrite/force"


class Project:
    """Its first file is the one that a test is about. Without a main, it is a library."""

    def __init__(self, folder, files, *flags):
        self.folder, self.flags = Path(folder), flags
        self.paths = [self.folder / name for name in files]
        for path, text in zip(self.paths, files.values()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        self.program = self.folder / "program"
        self.build()

    def build(self, *more):
        units = [path for path in self.paths if path.suffix in (".c", ".cpp")]
        if self.paths[0].suffix == ".rs":
            command = ["rustc", "--edition=2021", "-Awarnings", "-Cprefer-dynamic", "-Crpath",
                       self.paths[0].name]
        else:
            is_cxx = any(path.suffix == ".cpp" for path in units)
            command = ["g++", "-std=c++20", "-femit-class-debug-always"] if is_cxx else ["gcc"]
            command += ["-fno-eliminate-unused-debug-types", *units]
            if not any(b"main(" in path.read_bytes() for path in units):
                command += ["-shared", "-fPIC"]
        run(*command, "-g", *self.flags, *more, "-o", self.program, cwd=self.folder)

    def output(self):
        return run(self.program, cwd=self.folder).stdout

    def text(self):
        return self.paths[0].read_bytes().decode()

    def ask(self, *command):
        """The diff stays bytes, so that its line endings and encoding survive."""
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=120)
        done.stderr = done.stderr.decode(errors="replace")
        return done

    def force(self, layout, name="S"):
        """See tests/rewrite/force.c for the layout."""
        return self.ask(FORCE, self.program, name, layout)

    def patch(self, *arguments):
        return self.ask(DODPROF, "patch", *arguments)

    def apply(self, done, *flags):
        """Builds the result too, and returns the warnings."""
        assert done.returncode == 0, done.stderr
        subprocess.run(["patch", "-p1", "--binary", "--quiet"], input=done.stdout, cwd=self.folder,
                       check=True, timeout=60)
        self.build(*flags)
        return done.stderr

    def apply_unnoticed(self, done):
        """The program must print the same as before, and be clean under the sanitizers."""
        before = self.output()
        warnings = self.apply(done, "-Wall", "-Werror", "-fsanitize=address,undefined",
                              "-fno-sanitize-recover=all")
        # LeakSanitizer needs ptrace, which containers may forbid.
        after = run(self.program, cwd=self.folder,
                    env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}).stdout
        assert before and after == before
        return warnings


def refusal(done):
    assert done.returncode == 1 and b"@@" not in done.stdout, done.stderr + done.stdout.decode()
    return done.stderr


def table(cases):
    """The arguments of pytest.mark.parametrize for a dict of cases by name."""
    return {"argvalues": list(cases.values()), "ids": list(cases)}
