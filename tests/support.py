"""A throwaway project with a decoy home, in which tests run the real `mockrun` command."""

import json
import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil

REPOSITORY = Path(__file__).parent.parent
MOCKRUN = [sys.executable, "-m", "mockrun"]
_BLOCK = r"((?:<!--.*-->\n)*)(````?)(\w+)\n((?:.*\n)*?)\2"
_CALLERS_OWN = ("XDG_", "GITHUB_", "FORCE_COLOR", "MOCKRUN_", "COVERAGE_", "PYTEST_")


def fingerprint(folder):
    """Content and metadata of all that is in a folder. Any change of a file moves its ctime."""
    state = {}
    for path in [folder, *folder.rglob("*")]:
        status = path.lstat()
        content = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        state[path] = (status.st_mode, status.st_nlink, status.st_mtime_ns, status.st_ctime_ns, content)
    return state


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.01)
    return outcome


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Project:
    def __init__(self, base):
        self.base, self.path, self.home, self.temp = base, base / "p", base / "h", base / "t"
        for folder in (self.path, self.home / ".config", self.temp):
            folder.mkdir(parents=True)
        (self.home / "diary.txt").write_text("PRIVATE-DIARY\n")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(_CALLERS_OWN)}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE", "DECOY"), str(self.home))
        self.env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))
        self.env |= {"NO_COLOR": "1", "PYTHONIOENCODING": "utf-8"}
        self.env["PATH"] = os.path.dirname(sys.executable) + os.pathsep + self.env["PATH"]
        self.seal_home()

    def seal_home(self):
        """Call it after preparing the decoy: from here on, any change to it fails the test."""
        self.home_as_sealed = fingerprint(self.home)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    def start(self, *arguments, env=None, prefix=(), **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [*prefix, *MOCKRUN, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.path, env=self.env | (env or {}), encoding="utf-8", **options)

    def mockrun(self, *arguments, stdin=None, **options):
        with self.start(*arguments, stdin=subprocess.PIPE, **options) as process:
            try:
                output, errors = process.communicate(stdin, timeout=240)
            finally:
                process.kill()
        assert "Traceback" not in f"{output}{errors}", f"{output}{errors}"
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def report(self, *arguments, **options):
        done = self.mockrun(*arguments, "--format", "json", **options)
        report = json.loads(done.stdout)
        assert report["exit_code"] == done.returncode
        return report

    def run(self, scenario, *arguments, **options):
        """One scenario's entry in the JSON report."""
        self.write("case.yaml", scenario)
        (entry,) = self.report("case.yaml", *arguments, **options)["scenarios"]
        return entry

    def passes(self, scenario, *arguments, **options):
        entry = self.run(scenario, *arguments, **options)
        assert entry["status"] == "passed", entry["failure"]
        return entry

    def roots(self):
        return sorted(self.temp.glob("mr-*"))


def words_of(entry):
    failure = entry["failure"]
    return f"{failure['message']}\n{failure['hint']}"


def said(result):
    return f"{result.failure.message}\n{result.failure.hint}"


def steps(*lines, **top):
    """A scenario's text, with one step for each line."""
    keys = "".join(f"{key}: {value}\n" for key, value in top.items())
    return keys + "steps:\n" + "".join(f"  - {line}\n" for line in lines)


def shell(script, step="spawn", **fields):
    return f"{step}: {json.dumps({'shell': script, **fields}, ensure_ascii=False)}"


def python(source, step="spawn", **fields):
    command = [sys.executable, "-c", textwrap.dedent(source)]
    return f"{step}: {json.dumps({'command': command, **fields}, ensure_ascii=False)}"


def blocks(page):
    for comments, _, language, text in re.findall(_BLOCK, page.read_text(encoding="utf-8")):
        yield dict(re.findall(r"<!-- (\w+): (.*?) -->", comments)), language, text
