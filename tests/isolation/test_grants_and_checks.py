"""The moved environment, what is refused, what can be granted, and the checks on live processes."""

import os
import shutil
import subprocess
import sys

import pytest

from support import REPOSITORY, python, said, shell, steps

pytestmark = pytest.mark.posix
LEVELS = ["enforced", "checked"]


def test_the_environment_is_built_from_an_allowlist(play, monkeypatch):
    leaks = ("GIT_DIR", "SSH_AUTH_SOCK", "TMUX", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "CI", "API_TOKEN", "LD_PRELOAD")
    for name in leaks:
        monkeypatch.setenv(name, "")
    source = f"""
        import os, stat
        env, root = os.environ, os.environ["FLEET_ROOT"]
        assert not env.keys() & {leaks} and env["MOCKRUN_ROOT"] == root == "${{root}}"
        xdg = ["XDG_" + kind + "_HOME" for kind in ("CONFIG", "DATA", "STATE", "CACHE")]
        for name in ["HOME", "TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR", *xdg]:
            assert env[name].startswith(root + "/") and os.path.isdir(env[name]), name
        assert (env["TERM"], env["TZ"], env["LANG"][-5:]) == ("xterm-256color", "UTC", "UTF-8")
        assert stat.S_IMODE(os.stat(root).st_mode) == 0o700 and os.getcwd() == "${{work}}"
        assert env["PATH"].startswith(os.path.dirname("${{mock}}"))
    """
    play(steps(python(source, "run")))


REFUSED = {
    "a moved variable": steps("run: mock exit", env="{XDG_CONFIG_HOME: '${env.DECOY}/.config'}"),
    "a moved variable in a step": steps("run: {command: mock exit, env: {HOME: '${root}/..'}}"),
    "an emptied variable": steps("run: mock exit", env="{HOME: ''}"),
    "a variable behind a link": steps("run: ln -s ${env.DECOY} v", "run: {command: mock exit, env: {TMPDIR: v}}"),
    "a variable behind a link, in full": steps(
        "run: ln -s ${env.DECOY} v", "run: {command: mock exit, env: {TMPDIR: '${work}/v/.config'}}"
    ),
    "writing the home": steps("run: mock exit", isolation="{write: ['${env.DECOY}']}"),
    "writing above the home": steps("run: mock exit", isolation="{write: ['${env.DECOY}/..']}"),
    "writing in the home": steps("run: mock exit", isolation="{write: ['${env.DECOY}/new']}"),
    "writing everywhere": steps("run: mock exit", isolation="{write: [/]}"),
    "reading the home": steps("run: mock exit", isolation="{read: ['${env.DECOY}']}"),
    "a file outside": steps("run: mock exit", files="{'${env.DECOY}/new': x}"),
    "a file above": steps("run: mock exit", files="{../../new: x}"),
    "a fixture from the home": steps("run: mock exit", files="{a: {from: '${env.DECOY}/diary.txt'}}"),
    "write_file through a link": steps("run: ln -s ${env.DECOY} v", "write_file: v/new"),
    "write_file in the project": steps("write_file: ${project}/new"),
    "expect_file in the home": steps("expect_file: {path: '${env.DECOY}/diary.txt', text: x}"),
    "typing a file from the home": steps("spawn: mock echo", "write: {file: '${env.DECOY}/diary.txt'}"),
    "working in the home": steps("run: {command: mock exit, cwd: '${env.DECOY}'}"),
    "a socket in the home": steps("wait_for: {socket: '${env.DECOY}/agent'}"),
    "the mock writing to the home": steps("run: mock pwd ${env.DECOY}/new"),
    "a listed path": steps("verify_isolation: [~/fine, /var/lib/vault]"),
    "a path behind a link": steps("run: ln -s /var v", "verify_isolation: v/vault"),
    "a reported line": steps(r"verify_isolation: {paths_from: [printf, '${root}\n/var/vault\n']}"),
    "a reported value": steps("verify_isolation: {paths_from: [echo, 'vault = \"/var/vault\"']}"),
    "a reported list": steps("verify_isolation: {paths_from: [echo, 'dirs=${root}:/var/vault']}"),
    "reported JSON": steps(
        """verify_isolation: {paths_from: [echo, '{"a": "${root}", "b": [{"c": "/var/vault"}]}']}"""
    ),
    "a written home": steps("run: touch ${home}/.config/app", "verify_isolation: {home: empty}"),
    "a live process with another home": steps(
        # Not sh: macOS hides the environment of Apple's own programs.
        shell(f"HOME=/var exec {sys.executable} -Sc 'input(\"up\")'"),
        "expect: up",
    ),
}


@pytest.mark.any_kernel
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("what", REFUSED)
def test_it_is_unsafe_at_every_level(play, project, what, level):
    result = play("known_failure: is no excuse\n" + REFUSED[what], "unsafe", isolation=level, retries=2)
    assert result.failure.hint
    assert result.attempts == 1
    assert "PRIVATE" not in repr(result)
    assert not list(project.base.rglob("new"))


def test_reported_paths_inside_pass_whatever_surrounds_them(play):
    lines = r"name=app\nurl=https://example.invalid/a\nconfig: ${home}/my files\nsize=3/4\n"
    play(
        steps(
            f"verify_isolation: {{paths_from: [printf, '{lines}'], paths: [~/x, y], home: empty}}", files="{~/.rc: x}"
        )
    )


def test_the_callers_xdg_folders_are_part_of_the_real_home(play, project, monkeypatch):
    (project.base / "xdg").mkdir()
    monkeypatch.setenv("XDG_DATA_HOME", str(project.base / "xdg"))
    play(steps("run: mock exit", isolation=f"{{write: [{project.base}/xdg/app]}}"), "unsafe")


@pytest.mark.linux
@pytest.mark.parametrize("script", ["exec 3< ${env.DECOY}/diary.txt", "cd ${env.DECOY}", "exec 3> ${project}/log"])
def test_where_nothing_blocks_a_breach_aborts_the_whole_run(project, script):
    project.write("a.yaml", steps(shell(f"{script}; echo up; read x"), "expect: up", "verify_isolation"))
    project.write("b.yaml", steps("wait: 10 minutes"))
    project.write("c.yaml", steps("run: mock exit"))
    report = project.report(".", "--isolation", "checked", "-j", "2")
    assert [each["status"] for each in report["scenarios"]] == ["unsafe", "skipped", "skipped"]
    assert (report["exit_code"], report["scenarios"][0]["isolation"]["level"]) == (3, "checked")


@pytest.mark.linux
def test_under_enforcement_the_other_scenarios_go_on(project):
    project.write("a.yaml", steps("run: touch ${env.DECOY}/new"))
    project.write("b.yaml", steps("run: mock exit"))
    assert [each["status"] for each in project.report(".", "-j", "1")["scenarios"]] == ["unsafe", "passed"]


def test_a_root_under_the_home_is_refused(project):
    project.write("a.yaml", steps("run: mock exit"))
    (project.base / "link").symlink_to(project.home)
    for root in (project.home / "roots", project.base / "link"):
        assert project.mockrun("a.yaml", "--root", root).returncode == 3


@pytest.mark.linux
def test_the_temporary_folder_may_lie_under_the_home(project):
    (project.home / "tmp").mkdir()
    project.passes(steps("run: touch a"), env={"TMPDIR": str(project.home / "tmp")})
    assert (
        project.run(steps("run: cat ${env.DECOY}/diary.txt"), env={"TMPDIR": str(project.home / "tmp")})["status"]
        == "unsafe"
    )
    assert not os.listdir(project.home / "tmp")
    project.seal_home()


@pytest.mark.linux
def test_a_scenario_in_the_home_itself_does_not_open_the_home(project):
    (project.home / ".git").mkdir()
    (project.home / "a.yaml").write_text(steps("run: cat ${project}/diary.txt"))
    (project.home / "b.yaml").write_text(steps("run: mock exit", isolation="{write: ['${project}/.config']}"))
    project.seal_home()
    report = project.report(project.home)
    assert report["summary"]["unsafe"] == 2
    assert "into a folder of their own" in report["scenarios"][0]["failure"]["hint"].splitlines()[0]


@pytest.mark.linux
@pytest.mark.parametrize(
    ("script", "grant"),
    [
        ("cat ${project}/../data/file", "read"),
        ("cat ${env.DECOY}/diary.txt", "read"),
        ("touch ${project}/../data/new", "write"),
    ],
)
def test_the_line_that_a_failure_shows_makes_it_pass(project, script, grant):
    (project.base / "data").mkdir()
    (project.base / "data/file").touch()
    scenario = steps(f"run: {script}")
    line = next(line for line in project.run(scenario)["failure"]["hint"].splitlines() if f"{{{grant}:" in line)
    assert project.passes(scenario + line[line.index("isolation:") :])["isolation"][grant]


@pytest.mark.linux
def test_tolerated_attempts_stay_blocked_and_are_noted(play):
    scenario = steps(shell("! touch ${env.DECOY}/.app_history && ! cat ${env.DECOY}/.config/app/rc", "run"))
    # The first attempt ends the program, so the hint need not have the second.
    assert 'isolation: {tolerate: [".app_history"' in play(scenario, "unsafe").failure.hint
    second = play(scenario + "isolation: {tolerate: ['.app*']}", "unsafe")
    assert 'isolation: {tolerate: [".config/app"]}' in second.failure.hint
    tolerant = scenario + "isolation: {tolerate: ['.app*', .config/app]}"
    assert all("blocked and tolerated" in note for note in play(tolerant).notes[:2])
    assert "nothing blocks" in said(play(tolerant, "unsafe", isolation="checked"))


def test_removal_follows_no_link_and_minds_no_mode_or_depth(play, with_landlock):
    """Without Landlock, the watcher denies what happens in a folder too deep to be named."""
    source = """
        import os
        os.mkdir("ro"); os.symlink("${env.DECOY}", "ro/vault"); os.chmod("ro", 0)
        for _ in range(1500):
            os.mkdir("deep"); os.chdir("deep")
        os.chmod("${root}", 0o500)
    """
    play(steps(python(source, "run")))


def test_a_long_temporary_folder_does_not_break_sockets(play, project, monkeypatch):
    (long := project.temp / ("x" * 90)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    play(
        steps(
            python(
                "import os, socket; socket.socket(socket.AF_UNIX).bind(os.environ['XDG_RUNTIME_DIR'] + '/app.sock')",
                "run",
            )
        )
    )


@pytest.mark.any_kernel
def test_the_banned_api_rule_in_the_docs_flags_each_bypass(project):
    page = (REPOSITORY / "docs/isolation.md").read_text(encoding="utf-8")
    project.write("pyproject.toml", page.split("```toml\n")[1].split("```")[0])
    project.write("app/paths.py", page.split("```python\n")[1].split("```")[0])
    bypasses = ["pathlib.Path.home()", "os.path.expanduser('~')", "pwd.getpwuid(0)", "platformdirs.user_data_dir()"]
    for number, call in enumerate(bypasses):
        project.write(f"app/bad{number}.py", f"import {call.split('.')[0]}\n\n{call}\n")
    ruff = [sys.executable, "-m", "ruff", "check", "--no-cache", "--output-format=concise"]
    flagged = subprocess.run(ruff, cwd=project.path, capture_output=True, text=True, check=False).stdout
    assert {line.split(":")[0] for line in flagged.splitlines() if "TID251" in line} == {
        f"app/bad{n}.py" for n in range(4)
    }

    shutil.copy(REPOSITORY / "pyproject.toml", project.path)
    assert (
        "TID251"
        in subprocess.run([*ruff, "app/bad0.py"], cwd=project.path, capture_output=True, text=True, check=False).stdout
    )
