"""Globs as people write them, and what `expect_changes` may look at."""

import pytest

from mockrun.checks.listing import list_folder
from mockrun.steps.shared import changes
from support import said, shell, steps

pytestmark = pytest.mark.posix


def folder(names, fields):
    made = [f"write_file: 'app/{name}'" for name in names.split()]
    return steps(*made, f"expect_folder: {{path: app, {fields}}}")


@pytest.mark.parametrize(
    ("names", "fields", "holds"),
    [
        ("x.b", "lacks: '*.{a,b}'", False),
        ("lib/x/y.c", "lacks: '{src,lib/x}/*.{a,{b,c}}'", False),
        ("x.c", "lacks: '*.{a,b}'", True),
        ("x.a x.b", "only: '*.{a,b}'", True),
        ("README", "has: '{README,LICENSE}'", False),
        ("{{name}} {a,b}", "only: ['{{name}}', '[{]a,b}']", True),
        ("i.tsx", "has: '[id].tsx'", False),
        ("i.tsx [id].tsx", "only: '[id].tsx'", False),
        ("[id].tsx [[...slug]]/a.ts", "only: ['[id].*', '[[...slug]]/*.ts']", True),
        ("[id].tsx", "lacks: '**/[id]*'", False),
        ("copy1", "has: 'copy[1]'", False),
        ("a.c b.pyo Makefile log7", "only: ['*.[ch]', '*.py[co]', '[Mm]akefile', 'log[0-9]']", True),
    ],
)
def test_braces_and_brackets(play, names, fields, holds):
    assert play(folder(names, fields), "passed" if holds else "failed").doubts == ()


@pytest.mark.parametrize(
    ("names", "glob", "advice"),
    [
        ("src/__pycache__/a", "__pycache__", "**/__pycache__"),
        ("src/__pycache__/a", "__pycache__/", "**/__pycache__/"),
        ("src/a.b", "*.{a,b}", "**/*.b"),
        ("a.pyc", "app/*.pyc", "*.pyc"),
        ("src/a.pyc", "./app/**/*.pyc", "**/*.pyc"),
        ("pkg/build/a.o", "build/*.o", "**/build/*.o"),
        ("src/a.pyc", r"src\*.pyc", "src/*.pyc"),
        ("a.pyc", ".pyc", "**/*.pyc"),
        ("main.c", "main.[ch]", "{a,b}"),
    ],
)
def test_a_glob_that_just_misses_is_a_doubt_in_lacks_and_a_hint_in_has(play, names, glob, advice):
    (doubt,) = play("strict: false\n" + folder(names, f"lacks: '{glob}'")).doubts
    assert doubt.kind == "slip"
    assert advice in doubt.hint
    if "{" not in glob:
        assert advice in said(play(folder(names, f"has: '{glob}'"), "failed"))


@pytest.mark.parametrize(
    ("glob", "words"),
    [("**.pyc", "**/*.pyc"), ("src/**.pyc", "src/**/*.pyc"), ("{a,b}" * 20, "more than"), ("{a,..}/x", "leads out")],
)
def test_a_glob_that_cannot_mean_what_it_seems_to_is_invalid(project, glob, words):
    project.write("case.yaml", folder("a", f"lacks: '{glob}'"))
    done = project.mockrun("case.yaml")
    assert done.returncode == 2
    assert words in done.stdout + done.stderr


def test_a_link_that_leads_nowhere_is_no_folder(play):
    check = "expect_file: {path: l/, link_to: d}"
    play(steps("run: ln -s d l", check), "failed")
    play(steps("run: ln -s d l", "write_file: d", check), "failed")
    play(steps("run: ln -s d l", "write_file: d/", check))


@pytest.mark.parametrize(
    ("place", "step"),
    [("home", "expect_changes"), ("work", "expect_changes"), ("home", "verify_isolation: {home: empty}")],
)
def test_a_folder_that_became_a_link_to_the_real_home_is_not_listed(play, place, step):
    swap = shell(f"cd /; rm -r ${{{place}}}; ln -s ${{env.DECOY}} ${{{place}}}", "run")
    result = play(steps(swap, step), "unsafe")
    assert result.failure.line == 3
    assert "diary" not in repr(result)


@pytest.mark.parametrize(
    ("script", "fields", "holds"),
    [
        ("chmod 777 full", "created: new", False),
        ("chmod 777 full", "created: new, modified: full/", True),
        ("chmod 777 ~", "created: new", False),
        ("chmod 777 ~", "created: new, modified: ~/", True),
        ("rmdir empty", "created: new", False),
        ("rmdir empty", "created: new, deleted: empty", True),
        ("rm -r full", "created: new, deleted: full/a", True),
        ("touch x.a x.b", "created: [new, '*.{a,b}']", True),
        ("touch i.tsx", "created: [new, '[id].tsx']", False),
    ],
)
def test_a_change_beside_a_listed_one(play, script, fields, holds):
    lines = [shell(f"touch new; {script}", "run"), f"expect_changes: {{{fields}}}"]
    play(steps(*lines, files="{full/a: x, empty/: {mode: 755}}"), "passed" if holds else "failed")


@pytest.mark.parametrize(
    ("script", "fields", "words"),
    [
        ("mkdir app; touch app/state.db", "", "Created, but not listed: ${root}/app/state.db"),
        ("mkdir app; touch app/state.db", "created: '${root}/app/*.db'", None),
        ("mkdir app; touch app/state.db", "ignore: '${root}/app/'", None),
        ("touch .state", "", "${root}/.state"),
        ("touch run/app.pid bin/tool", "", "${root}/bin/tool, ${root}/run/app.pid"),
        ("echo y > old", "", "Modified, but not listed: ${root}/old"),
        ("rm old", "modified: '${root}/old'", "${root}/old was deleted, not modified"),
        ("touch old tmp/x", "", None),
        ("touch tmp/x", "created: '${root}/tmp/x'", "TMPDIR"),
        ("touch state", "ignore: ['**', '~/**']", "${root}/state"),
        ("touch state work/a", "ignore: '${root}/**'", "not listed: a."),
        ("touch work/a home/b", "created: ['${root}/work/a', '${root}/home/b']", None),
    ],
)
def test_the_rest_of_the_root_is_watched(play, script, fields, words):
    lines = ["write_file: ${root}/old", shell(f'cd "$FLEET_ROOT"; {script}', "run"), f"expect_changes: {{{fields}}}"]
    result = play(steps(*lines), "failed" if words else "passed")
    assert not words or words in said(result)


def test_mockruns_own_files_are_no_change(play):
    lines = [
        shell("api; head -c 9000000 /dev/zero; mock request ${port.api} GET /", "run"),
        "serve: {port: '${port.other}', routes: {GET /: ok}}",
        "expect_changes",
    ]
    play(steps("serve: {port: '${port.api}', routes: {GET /: ok}}", *lines, stubs="{api: {shell: echo}}"))


def test_the_baseline_takes_none_of_the_steps_time(play):
    make = shell("for n in $(seq 200); do dd if=/dev/null of=$n bs=1 seek=200000000; done", "run", timeout="60s")
    lines = [make, "run: {shell: echo >> 7, timeout: 2s}", "expect_changes: {modified: '7', timeout: 60s}"]
    play(steps(*lines))


def test_past_the_limit_the_largest_files_are_judged_by_size_and_times(tmp_path, monkeypatch):
    class Run:
        class sandbox:
            class scratch:
                work = str(tmp_path)

    def take(before=None):
        return changes.fingerprints(Run, list_folder(str(tmp_path)), before)

    monkeypatch.setattr(changes, "_MOST_READ", 25_000)
    for name, size in {"a": 20_000, "b": 10_000, "c": 11_000}.items():
        (tmp_path / name).write_bytes(bytes(size))
    before = take()
    assert [name for name in before if before[name].digest is None] == ["a"]
    (tmp_path / "b").unlink()
    (tmp_path / "c").unlink()
    assert take()["a"] == before["a"]
    (tmp_path / "a").write_bytes(bytes(20_001))
    assert take(before)["a"] != before["a"]
