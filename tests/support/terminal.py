"""Runs a command in a real terminal, a tmux server of its own, and reads its screen."""
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

PATIENCE = 20


class Terminal:
    """Once the command ends, the screen shows `exit STATUS` and whether the modes are restored."""

    def __init__(self, *command, size=(80, 24), env=None, cwd=None, before=""):
        self.folder = tempfile.TemporaryDirectory(prefix="tmux")
        self.pid_file = Path(self.folder.name) / "pid"
        settings = {"TERM": "tmux-256color", "LC_ALL": "C.UTF-8", "NO_COLOR": "", **(env or {})}
        words = ["sh", "-c", 'echo $$ > "$0"; exec "$@"', self.pid_file,
                 "env", *(f"{name}={value}" for name, value in settings.items()), *command]
        script = (f"trap : INT; ulimit -c 0; modes=$(stty -g); "
                  f"{before} {shlex.join(map(str, words))}; "
                  'status=$?; [ "$modes" = "$(stty -g)" ] && echo modes restored; '
                  'echo "exit $status"; exec cat')
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", cwd or os.getcwd(),
                  "sh", "-c", script, ";", "set", "-g", "status", "off")
        self.resize(*size)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket", *words]
        return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                              encoding="utf-8", errors="replace").stdout

    @property
    def pid(self):
        return int(self.pid_file.read_text())

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colours else []))

    def show(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self

    def until(self, holds, wanted):
        deadline = time.monotonic() + PATIENCE
        while not holds(screen := self.screen()):
            assert time.monotonic() < deadline, f"no {wanted} on the screen:\n{screen}"
            time.sleep(0.02)
        return screen

    def expect(self, *texts, absent=()):
        """Waits for the texts, in which any run of spaces stands for any other."""
        def holds(screen):
            squeezed = "\n".join(" ".join(line.split()) for line in screen.splitlines())
            return (all(" ".join(text.split()) in squeezed for text in texts)
                    and not any(text in squeezed for text in absent))
        return self.until(holds, f"{texts} without {absent}")
