"""The text of the report, exactly."""

import json
import re
import subprocess
import textwrap

import pytest

from support import MOCKRUN, REPOSITORY, shell, steps

pytestmark = pytest.mark.linux


def report_of(project, scenario, *arguments):
    project.write("greet.yaml", scenario)
    output = project.mockrun("greet.yaml", *arguments).stdout.replace(str(project.home), "/HOME")
    return re.sub(r"PID \d+", "PID 1", re.sub(r"(?<= )[\d.]+m?s(?=\.|\n)", "0s", output))


def expected(text):
    return textwrap.dedent(text).lstrip("\n")


def test_a_failed_expectation(project):
    scenario = steps(
        shell('printf "Name? "; read n; echo "Welcome, $n"'),
        "expect: Name?",
        "write_line: Alice",
        "expect: Welcome Alice",
        name="Greets by name",
    )
    assert report_of(project, scenario) == expected("""
        FAIL  Greets by name  greet.yaml:6

            5     - write_line: Alice
          > 6     - expect: Welcome Alice

          The program exited with status 0 before it printed "Welcome Alice".
          The closest text was "Welcome, Alice".
          Compare it with the screen, and correct the step or the program.

          │ - expected   + closest
          │ -Welcome Alice
          │ +Welcome, Alice
          │         ^

          ╭─ screen ─────────╮
          │ Name? Alice      │
          │ Welcome, Alice   │
          ╰──────────────────╯
          Run it again: mockrun greet.yaml -k "Greets by name"

        If the wording has changed on purpose: mockrun review greet.yaml

        1 failed in 0s. Isolation: enforced and watched.
    """)


def test_a_failed_run(project):
    assert report_of(project, steps("run: {shell: 'echo [b]out; echo err >&2; exit 3'}")) == expected("""
        FAIL  greet  greet.yaml:2

            1   steps:
          > 2     - run: {shell: 'echo [b]out; echo err >&2; exit 3'}

          The shell command exited with status 3, but status 0 was expected.
          If that is right, add "exit: 3" to this step.

          ╭─ output
          │ [stdout]
          │ [b]out
          │ [stderr]
          │ err
          ╰─
          Run it again: mockrun greet.yaml -k "greet"

        1 failed in 0s. Isolation: enforced and watched.
    """)


def test_a_violation(project):
    assert report_of(project, steps("run: mkdir ${env.HOME}/.app")) == expected("""
        UNSAFE  greet  greet.yaml:2

            1   steps:
          > 2     - run: mkdir ${env.HOME}/.app

          mkdir (PID 1) tried to create the folder /HOME/.app, in your real home, during "run" at line 2.
          It was blocked, and nothing was changed.
          Make the program keep its files under $HOME or $FLEET_ROOT, as they are given to it.
          If you cannot change the program, keep it blocked and let the scenario go on:  isolation: {tolerate: [".app"]}
          Run it again: mockrun greet.yaml -k "greet"

        1 unsafe in 0s. Isolation: enforced and watched.
    """)


def test_an_invalid_file(project):
    assert report_of(project, steps("spawn: mock echo", "expcet: hello")) == expected("""
        INVALID  greet.yaml:3:5

            2     - spawn: mock echo
          > 3     - expcet: hello
                    ^

          There is no step "expcet".
          Did you mean "expect"?

        1 invalid. Nothing was run.
    """)


def test_passes_and_skips_and_quiet(project):
    scenario = "---\n".join(
        steps(f"run: mock exit {code}", **top)
        for code, top in ((0, {}), (0, {"skip": "later"}), (1, {"known_failure": "a bug"}))
    )
    summary = "1 passed, 1 known failure, 1 skipped in 0s. Isolation: enforced and watched.\n"
    lines = "PASS  greet  greet.yaml  0s\nSKIP  greet  greet.yaml  (later)\nKNOWN  greet  greet.yaml:10  (a bug)\n\n"
    assert report_of(project, scenario) == lines + summary
    assert report_of(project, scenario, "-q") == summary


def test_a_programs_output_cannot_steer_the_terminal_or_break_an_ascii_log(project):
    project.write("a.yaml", steps(shell(r"printf 'é\b\302\233\033]2;x'; exit 1", "run"), name=r'"a\e[2J"'))
    output = project.mockrun("a.yaml", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert r"| \xe9\x08\x9b" in output
    assert all(line.isprintable() for line in output.splitlines())


def test_on_a_terminal_it_shows_progress_and_the_screen_in_colour(play, project):
    seen = project.write("out/.keep", "").with_name("seen")
    inner = [shell(r"printf '\033[35m[bold]x[/nope]'"), f"expect_file: {seen}", "expect: never"]
    project.write("inner.yaml", steps(*inner, name="Inner", timeout="60s", isolation="{watch: light}"))
    watch = [
        "expect: 0/1  Inner",
        f"write_file: {seen}",
        "expect_exit: 1",
        "expect_screen: {text: FAIL, color: red, bold: true}",
    ]
    screen = ["expect_screen: {text: '[bold]x[/nope]', color: magenta}", "expect_screen: {text: 0/1, absent: true}"]
    command = json.dumps([*MOCKRUN, "${project}/inner.yaml"])
    granted = f"{{read: [{REPOSITORY}], write: [{seen.parent}]}}"
    play(steps(f"spawn: {command}", *watch, *screen, timeout="60s", isolation=granted))


def rerun_line(output):
    return re.search(r"Run it again: (.*)", output)[1]


def test_run_it_again_can_be_pasted_and_fails_the_same_way(project):
    script = 'printf \'%s|\' "$A" "$B"; test "$C" = hunter22 && echo same; exit 1'
    run = shell(script, "run", env={"A": "${a}", "B": "${b}", "C": "${c}"})
    project.write("-it's.yaml", steps(run, name='"-a $b\\n\'c"', secrets="[c]"))
    options = ["--var", "a=it's $HOME!", "--var", "b=1\n'é\\", "--var", "c=hunter22", "--strict", "--timeout", "90s"]
    first = project.mockrun(*options, "--", "-it's.yaml", env={"MINE": "hunter22"}).stdout
    line = rerun_line(first)
    assert line.endswith('--var c="$MINE" --timeout 90s --strict')
    environment = project.env | {"MINE": "hunter22"}
    again = subprocess.run(["bash", "-c", line], cwd=project.path, env=environment, capture_output=True, text=True)
    assert "same" in first.partition("╭─ output")[2]
    assert first.partition("╭─ output")[2].splitlines()[:-1] == again.stdout.partition("╭─ output")[2].splitlines()[:-1]


@pytest.mark.parametrize(
    ("top", "name"),
    [
        ({"secrets": "[x]"}, "x"),
        ({"secrets": "[header]", "vars": "{header: 'Bearer ${inner}', inner: '${x}'}"}, "x"),
        ({"secrets": "[pin]", "vars": "{pin: hunter22}"}, "x"),
        ({}, "api_key"),
    ],
)
def test_run_it_again_holds_no_secret(project, top, name):
    output = report_of(project, steps("run: mock exit 1", **top), "--var", f"{name}=a-hunter22")
    assert rerun_line(output).endswith(f'--var {name}="${{{name.upper()}:?}}"')
    assert "hunter22" not in output


def test_passes_name_a_grant_once_and_a_failure_again(project):
    project.write("mockrun.yaml", "isolation: {write: ['${project}/out']}")
    output = report_of(project, steps("run: mock exit ${code}", matrix="{code: [0, 00, 000, 1]}"))
    assert [part.count("Given to write") for part in re.split("PASS|FAIL", output)] == [0, 1, 0, 0, 1]
