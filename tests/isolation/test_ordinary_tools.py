"""Ordinary work raises no alarm and needs no set-up."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import fingerprint, python, said, shell, steps, words_of

pytestmark = pytest.mark.linux
needs = pytest.mark.needs

C_PROGRAM = r'{a.c: "#include <stdio.h>\nint main(void) { return fclose(tmpfile()); }"}'
PYTHON_CHORES = """
    import getpass, logging.handlers, multiprocessing, os, pty, shutil, socket, ssl, syslog, tempfile, uuid
    multiprocessing.Lock(); tempfile.TemporaryFile(); ssl.create_default_context(); getpass.getuser()
    socket.getaddrinfo("localhost", 80); os.openpty(); uuid.uuid1()
    os.stat("${env.DECOY}/diary.txt"); os.access("${env.DECOY}", os.R_OK)
    open(f"/proc/self/fd/{os.memfd_create('m')}", "w"); open("/dev/stderr", "w"); shutil.copy2("/etc/passwd", ".")
"""
WORK = [
    pytest.param(
        steps(shell('mkdir -p "$HOME/a/b" c && : > c/f && mv c/f ~/a/b && ln ~/a/b/f g && mktemp', "run")), id="files"
    ),
    pytest.param(steps("run: mkdir -p ${env.DECOY}/.config ${project} /tmp"), id="mkdir -p on what exists"),
    pytest.param(steps(python(PYTHON_CHORES, "run")), id="python"),
    pytest.param(steps(shell("cat <<END\nhere\nEND\nls -l /usr; id; ps; df .", "run")), id="shell", marks=needs("ps")),
    pytest.param(steps("run: gcc a.c", "run: ./a.out", files=C_PROGRAM), id="gcc and tmpfile", marks=needs("gcc")),
    pytest.param(
        steps("run: [node, -e, 'fs.writeFileSync(os.homedir() + `/a`, `b`)']"), id="node", marks=needs("node")
    ),
    pytest.param(
        steps("spawn: vim a", 'write: "ix\\e:wq\\r"', "expect_exit", "expect_file: a"), id="vim", marks=needs("vim")
    ),
    *(
        pytest.param(
            steps(
                f"spawn: {name}",
                "wait_for: raw",
                "write_line: printf 'o%s' k; exit 7",
                "expect: ok",
                "expect_exit: 7",
                files="{~/.zshrc: }",
            ),
            id=name,
            marks=[needs(name), *marks],
        )
        # At its first start, fish reads every manual page.
        for name, *marks in (["bash"], ["zsh"], ["fish", pytest.mark.any_kernel])
    ),
]


@pytest.mark.parametrize("scenario", WORK)
def test_no_alarm(play, scenario):
    assert play(scenario + "timeout: 60s\n").isolation.watched


def test_programs_have_no_capabilities_and_no_io_uring(play):
    ring = python(
        "import ctypes; c = ctypes.CDLL(None, use_errno=True); c.syscall(425, 1, 0); exit(ctypes.get_errno())",
        "run",
        exit=38,
    )
    play(steps("run: {command: cat /proc/self/status, stdout: {regex: 'CapEff:\\s+0+$'}}", ring))


def test_signals_do_not_make_watched_calls_fail(play):
    source = """
        import ctypes, os, signal
        libc = ctypes.CDLL(None)
        signal.signal(signal.SIGALRM, lambda *_: None); signal.siginterrupt(signal.SIGALRM, False)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
        for _ in range(2000):
            assert libc.mkdir(b"a", 0o700) == 0 and libc.rmdir(b"a") == 0
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    play(steps(python(source, "run"), timeout="60s"))


@pytest.mark.any_kernel
@needs("node", "git")
def test_a_project_inside_the_home_with_its_own_venv(project):
    code = project.home / "code/app"
    (code / "src").mkdir(parents=True)
    (project.home / "package.json").write_text('{"type": "module", "secret": "PRIVATE"}')
    (code / "src/app.js").write_text("console.log('node ' + require('./lib'))")
    (code / "src/lib.js").write_text("module.exports = 'works'")
    (code / "src/app.py").write_text("print('python works')")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", code / ".venv"], check=True)
    import coverage

    shutil.copytree(Path(coverage.__file__).parent, next(code.glob(".venv/lib/*/site-packages")) / "coverage")
    subprocess.run(["git", "init", "-q", code], check=True, env=project.env)
    scenario = steps(
        "run: {command: '.venv/bin/python -m coverage run ${project}/src/app.py', stdout: python works}",
        "run: {command: '${project}/.venv/bin/python -I src/app.py', cwd: '${project}'}",
        "run: {command: 'node ${project}/src/app.js', stdout: node works}",
        "run: {command: node src/app.js, cwd: '${project}', stdout: node works}",
        "run: {command: git log --all, cwd: '${project}/src'}",
        "run: git clone -q ${project} copy",
        env="{COVERAGE_FILE: '${project}/build/coverage/data'}",
        isolation="{write: ['${project}/build/coverage']}",
        timeout="60s",
    )
    (code / "a.yaml").write_text(scenario)
    (code / "b.yaml").write_text(steps("run: [.venv/bin/python, -c, 'open(\"${env.DECOY}/diary.txt\")']"))
    (code / "c.yaml").write_text(steps("run: mock exit", isolation="{write: ['${project}']}"))
    entries = project.report(code)["scenarios"]
    assert [each["status"] for each in entries] == ["passed", "unsafe", "unsafe"], entries[0]["failure"]
    assert (code / "build/coverage/data").stat().st_size
    project.seal_home()


@needs("git")
@pytest.mark.parametrize("checkout", ["code/app", "trees/other"])
def test_git_can_look_at_a_project_or_a_worktree_but_not_change_it(project, checkout):
    make = "git init -q code/app; cd code/app; touch a; git add a; git commit -qm a; git worktree add -q ~/trees/other"
    names = {f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    subprocess.run(["sh", "-ec", make], cwd=project.home, env=project.env | names, check=True)
    folder = project.home / checkout
    os.utime(folder / "a", (1, 1))  # the index is now out of date
    looks = ["log", "status", "describe --always --dirty", "-c a.b=c --no-pager diff"]
    (folder / "a.yaml").write_text(steps(*(f"run: git -C ${{project}} {each}" for each in looks)))
    (folder / "b.yaml").write_text(steps("run: git -C ${project} add status"))
    history = fingerprint(project.home / "code/app/.git")
    entries = project.report(folder)["scenarios"]
    assert fingerprint(project.home / "code/app/.git") == history
    project.seal_home()  # the run has left its list of failures in the project
    assert [each["status"] for each in entries] == ["passed", "unsafe"], entries[0]["failure"]


def test_a_hint_names_what_will_work_the_next_time(play, project):
    (project.home / "envs/a/lib").mkdir(parents=True)
    (project.home / "envs/a/pyvenv.cfg").touch()
    project.seal_home()
    assert 'read: ["${env.HOME}/envs/a"]' in said(play(steps("run: cat ${env.DECOY}/envs/a/lib/x"), "unsafe"))
    for name, pattern in [("sed36Snrw", "sed*"), ("cache-s7axwfws", "cache-*"), (".sqlite3_history",) * 2]:
        assert f'tolerate: ["{pattern}"]' in said(play(steps(f"run: touch ${{env.DECOY}}/{name}"), "unsafe"))
    assert f"tried to list {project.temp}," in said(play(steps(f"run: ls {project.temp}"), "failed"))


# How each manager lays out its folders: the one on PATH, the program, a file that it reads, and one that is private.
LAYOUTS = {
    "pyenv": (".pyenv/shims", ".pyenv/shims/tool", "$PYENV_ROOT/versions/3/data", ".pyenv-notes"),
    "nvm": (
        ".nvm/versions/node/v1/bin",
        ".nvm/versions/node/v1/bin/tool",
        "~/.nvm/versions/node/v1/lib/data",
        ".npmrc",
    ),
    "uv": (
        ".local/bin",
        ".local/share/uv/python/3/bin/tool",
        "~/.local/share/uv/python/3/lib/data",
        ".local/share/keys",
    ),
    "rustup": (".cargo/bin", ".cargo/bin/rustup", "$RUSTUP_HOME/toolchains/data", ".cargo/credentials.toml"),
    "a bin folder": (".docker/bin", ".docker/bin/tool", "~/.docker/bin/data", ".docker/config.json"),
}


@pytest.mark.any_kernel
@pytest.mark.parametrize("manager", LAYOUTS)
def test_an_installation_is_readable_but_the_data_beside_it_is_not(project, manager):
    on_path, program, data, private = LAYOUTS[manager]
    home = project.home
    real_data = data.replace("$PYENV_ROOT", ".pyenv").replace("$RUSTUP_HOME", ".rustup").removeprefix("~/")
    for name, text in (
        (program, f"#!/bin/sh\ncat {data.replace('~', str(home))}\n"),
        (real_data, "works"),
        (private, "x"),
    ):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    (home / program).chmod(0o755)
    (home / on_path).mkdir(exist_ok=True)
    if not (home / on_path / "tool").exists():
        (home / on_path / "tool").symlink_to(home / program)
    project.seal_home()
    env = {"PATH": f"{home / on_path}:/usr/bin:/bin", "RUSTUP_HOME": ""}
    entry = project.run(steps("run: {command: tool, stdout: works}", f"run: cat {home / private}"), env=env)
    assert (entry["status"], entry["failure"]["line"]) == ("unsafe", 3), words_of(entry)


def test_the_home_on_path_is_not_granted(project):
    env = {"PATH": os.pathsep.join([str(project.home), str(project.base), project.env["PATH"]])}
    assert project.run(steps("run: cat ${env.DECOY}/diary.txt"), env=env)["status"] == "unsafe"


@needs("zsh")
def test_searching_path_is_no_violation_whatever_is_on_it(project):
    env = {"PATH": os.pathsep.join([f"{project.home}/absent/bin", str(project.home), project.env["PATH"]])}
    project.passes(steps("run: env true", "run: zsh -fc 'hash -f'"), env=env)
