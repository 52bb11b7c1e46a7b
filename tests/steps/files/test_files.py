"""Making files, looking at them, and the paths that are out of bounds."""

import sys

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.posix

SOON = "timeout: 200ms"


def test_files_are_made_as_described_whatever_the_umask(project):
    files = """
  a/b/plain: x
  a/tool: {text: x, executable: true}
  a/private/: {mode: 700}
  token: {hex: 00 ff, mode: 0600, modified: 2024-01-31 14:30}
  alias: {link_to: ~/real}
  ~/real: {from: case.yaml, modified: "2001-01-01T01:00+01:00"}"""
    times = "import os; print(os.stat('token').st_mtime, os.stat('alias').st_mtime)"
    scenario = steps(
        *(f"expect_file: {{path: {path}, mode: 755}}" for path in ("a/", "a/b/", "a/tool")),
        "expect_file: {path: a/b/plain, mode: 644}",
        "expect_file: {path: a/private/, mode: 700}",
        "expect_file: {path: token, mode: 600, hex: 00 ff, size: 2}",
        "expect_file: {path: alias, link_to: ~/real, text: steps}",
        python(times, "run", stdout="1706711400.0 978307200.0"),
        "write_file: {path: alias, link_to: token}",
        "expect_file: {path: ~/real, text: steps}",
        files=files,
    )
    project.passes(scenario, prefix=["sh", "-c", 'umask 077; exec "$@"', "-"])


@pytest.mark.parametrize(
    "step",
    [
        "run: {command: cat, stdin: {file: DIARY}}",
        "run: {command: cat, stdin: {file: link}}",
        "run: {command: touch started, stdout_to: DIARY}",
        "run: {command: echo x, stdout_to: link}",
        "run: {command: echo x, stdout: {same_as: DIARY}}",
        "run: {command: echo x, stdout: {not: {same_as: link}}}",
        "write_file: {path: other, link_to: DIARY}",
        "write_file: {path: folder/new, link_to: x}",
        "write_file: {path: link, mode: 777}",
        "write_file: {path: folder/, modified: 2001-01-01}",
        "expect_file: {path: link, size: 14}",
        "expect_file: {path: DIARY, link_to: x}",
        "expect_file: {path: folder/nothing, absent: true}",
        "expect_folder: folder",
        "expect_folder: {path: ., same_as: folder}",
    ],
)
def test_no_field_reaches_the_real_home(play, step):
    links = shell("ln -s ${env.DECOY}/diary.txt link; ln -s ${env.DECOY} folder", "run")
    result = play(steps(links, step.replace("DIARY", '"${env.DECOY}/diary.txt"')), "unsafe")
    assert result.failure.line == 3
    assert "PRIVATE" not in repr(result)


def test_a_link_in_a_folder_is_listed_and_never_followed(play):
    links = shell("mkdir a b; ln -s ${env.DECOY} a/x; ln -s ${env.DECOY}/diary.txt b/x", "run")
    result = play(steps(links, "expect_folder: {path: a, only: x}", "expect_folder: {path: a, same_as: b}"), "failed")
    assert result.failure.line == 4
    assert "PRIVATE" not in repr(result)


def test_a_link_that_leads_nowhere_is_there_but_is_no_file(play):
    link = "run: ln -s nowhere link"
    play(steps(link, "expect_file: {path: link, link_to: nowhere}"))
    assert "was not removed" in said(play(steps(link, "expect_file: {path: link, absent: true}"), "failed"))
    assert "link to nowhere" in said(play(steps(link, "expect_file: link"), "failed"))


def test_not_needs_the_file_and_absent_doubts_it(play):
    play(steps("write_file: app.log", "expect_file: {path: app.lgo, not: ERROR}"), "failed")
    absent = ["write_file: app.log", "expect_file: {path: app.lgo, text: ERROR, absent: true}"]
    (doubt,) = play(steps(*absent, strict="false")).doubts
    assert (doubt.kind, doubt.line) == ("missing", 4)
    assert 'Did you mean "app.log"' in doubt.hint
    play(steps(*absent), "failed")


def test_lacks_doubts_a_glob_that_stops_above_its_prey(play):
    tree = "write_file: src/a.pyc"
    (doubt,) = play(steps(tree, "expect_folder: {path: ., lacks: '*.pyc'}", strict="false")).doubts
    assert '"**/*.pyc"' in doubt.hint
    play(steps(tree, "expect_folder: {path: ., lacks: ./*.pyc}"))


@pytest.mark.parametrize(
    ("script", "fields", "holds"),
    [
        ("touch a; cat a > b; mv b a", "", True),
        ("cp -p a b; printf y > a; touch -r b a; rm b", "", False),
        ("chmod +x a", "modified: a", True),
        ("ln -sf b link", "modified: link", True),
        ("mkdir empty", "", False),
        ("mkdir -p ~/.cache/app", "ignore: ~/.cache", True),
        ("mkdir -p x/y z; touch x/y/f", "created: x/y/f", True),
        ("mkdir out", "created: out/", True),
        ("mkdir -p out/sub", "created: out/*", False),
        ("touch ~/rc", "created: '**'", False),
        ("touch ~/rc", "created: '${home}/rc'", True),
        ("mv a b", "created: b", False),
        ("touch $TMPDIR/scrap", "", True),
    ],
)
def test_what_counts_as_a_change(play, script, fields, holds):
    lines = [shell(script, "run"), f"expect_changes: {{{fields}}}"]
    play(steps(*lines, files="{a: x, link: {link_to: a}}"), "passed" if holds else "failed")


def test_changes_count_from_the_last_start_and_are_judged_once_settled(play):
    program = shell("echo up; sleep 0.03; touch late; read x")
    result = play(steps("run: touch early", program, "expect: up", f"expect_changes: {{{SOON}}}"), "failed")
    assert "not listed: late." in said(result)


def test_a_capture_from_a_file_waits_for_the_rest_of_it(play):
    program = shell("printf port=80 > f; sleep 0.03; echo 80 >> f; read x")
    play(steps(program, r"expect_file: {path: f, regex: 'port=(?P<n>\d+)'}", "run: test ${n} = 8080"))


@pytest.mark.linux
def test_a_tree_deeper_than_the_stack(play, project):
    deep = "import os\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')\nopen('f', 'w')"
    lines = [
        python(deep, "run", timeout="60s"),
        "expect_changes: {created: '**/f'}",
        "expect_folder: {path: d, count: 1}",
        "run: mv d ${home}",
        "verify_isolation: {home: empty}",
    ]
    assert "written to the home" in said(play(steps(*lines), "unsafe"))


def test_a_program_called_mock_is_not_waited_for_as_the_mock(play):
    files = r'{bin/mock: {text: "#!/bin/sh\necho hello; read x\n", executable: true}}'
    play(steps("spawn: ./bin/mock", "expect: hello", files=files))


def test_a_large_output_is_checked_in_little_memory_or_refused(project):
    flood = f'{sys.executable} -c \'for n in range(600): print(("x" * 99 + "\\n") * 999 + str(n))\''
    checks = [{"lines": 600_000}, {"line": -1, "number": 599}, {"like": "59*", "count": 16}, {"in_order": [1, 599]}]
    capped = ["sh", "-c", 'ulimit -d 200000; exec "$@"', "-"]
    lines = [
        shell(flood, "run", stdout=checks, stdout_to="big", timeout="3m"),
        "run: ln big copy",
        "expect_file: {path: big, same_as: copy}",
    ]
    entry = project.run(steps(*lines, "expect_file: {path: big, not: {json: a}}"), prefix=capped)
    assert entry["failure"]["line"] == 5, entry["failure"]
    assert "over the limit of 16 MiB" in entry["failure"]["message"]
