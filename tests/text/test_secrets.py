"""A secret that a check captures: in snapshots, in JSON's spelling, and in the names of files."""

import json
import re

import pytest

from mockrun.text.masking import Masker
from support import said, shell, steps

pytestmark = pytest.mark.posix

PRINTS = "echo ${word} key=q8Zr$$$$ | tee f"  # another key in each run
CAPTURE = {"regex": r"key=(?P<key>\w+)"}
LATER = shell("cat f", "run", stdout=CAPTURE)


def scenario(lines, word="Hello"):
    return steps(*lines, secrets="[key]", vars=f"{{word: {word}}}", timeout="3s")


@pytest.mark.parametrize(
    "lines",
    [
        [shell(PRINTS, "run", stdout=[CAPTURE, {"snapshot": "a"}])],
        [shell(PRINTS, "run", stdout=[{"snapshot": "a"}, CAPTURE])],
        [shell(f"{PRINTS}; cat f >&2", "run", stdout={"snapshot": "a"}, stderr=CAPTURE)],
        [shell(PRINTS, "run", stdout={"snapshot": "a"}), "run: 'true'", LATER],
        [shell(PRINTS, "run"), "expect_file: {path: f, snapshot: a}", shell("cat f; rm f", "run", stdout=CAPTURE)],
        [shell("printf '${word} key=q8Zr%09d' $$$$ | tee f"), "snapshot: a", LATER],
    ],
)
def test_a_snapshot_masks_a_secret_that_is_captured_with_it_or_after_it(play, project, lines):
    play(scenario(lines), update=True)
    stored = (project.path / "__snapshots__/case/a.txt").read_text()
    assert stored.rstrip("*\n") == "Hello key="
    play(scenario(lines))
    assert not re.search(r"q8Zr\d", repr(play(scenario(lines, word="Bye"), "failed").failure))


def test_the_stars_of_a_snapshot_stand_for_the_secret_and_no_more(play, project):
    project.write("__snapshots__/case/a.txt", "Hello key=***\n")
    lines = [shell("echo Hello key=q8Zr$$$$ ERROR | tee f", "run", stdout={"snapshot": "a"}), LATER]
    failure = play(scenario(lines), "failed").failure
    assert failure.line == 5
    assert "+Hello key=*** ERROR" in failure.diff


def test_a_snapshot_is_not_stored_if_its_secret_is_never_captured(play, project):
    lines = [shell(PRINTS, "run", stdout={"snapshot": "a"}), "run: 'false'", LATER]
    result = play(scenario(lines) + "cleanup: [run: 'true']", "failed", update=True)
    assert not (project.path / "__snapshots__").exists()
    assert "was not stored" in "".join(result.notes)


@pytest.mark.parametrize("spelt", [r"ab\/q8Zr4\u003d\u003d", r"\u0061b/q8Zr4\u003D=", r"\ud83d\ude00q8Zr4\"\\\/"])
def test_a_secret_is_masked_in_any_spelling_of_json(play, project, spelt):
    project.write("doc", f'{{"key": "{spelt}"}}')
    save = shell("cat ${here}/doc", "run", stdout={"json": "key", "save": "key"})
    for last in (["run: {command: 'cat ${here}/doc', stdout: nothing}"], ["spawn: cat ${here}/doc", "expect: nothing"]):
        kept = project.path / "kept"
        result = play(steps(save, *last, secrets="[key]"), "failed", step_screens=True, artifacts=str(kept))
        shown = [result.failure.detail, result.failure.screen]
        shown += [path.read_text() for path in kept.rglob("*") if path.is_file()]
        assert "key" in "".join(shown)
        assert "q8Zr4" not in "".join(shown)


def test_json_inside_json_and_a_spelling_that_is_cut():
    masker = Masker(["ab/q8Zr4=="])
    assert masker.text(json.dumps(r'{"k": "ab\/q8Zr4\u003d=", "n": "\/"}')) == r'"{\"k\": \"***\", \"n\": \"\\/\"}"'
    assert masker.excerpt(r"a\tb ab\/q8Z") == r"a\tb ***"


@pytest.mark.parametrize(
    "step",
    [
        "expect_changes",
        "expect_folder: {path: d, count: 5}",
        "expect_folder: {path: d, has: key-q8Zr}",
        "expect_folder: {path: d, lacks: 'key*'}",
        "expect_folder: {path: ., lacks: 'key*'}",
        "expect_folder: {path: d, only: other}",
        "expect_folder: {path: d, same_as: e}",
        "expect_folder: {path: e, same_as: d}",
        "expect_folder: {path: d, same_as: g}",
        "expect_file: d/key-q8Zr",
        "expect_file: link",
        "expect_file: {path: link, link_to: other}",
        "verify_isolation: {home: empty}",
    ],
)
def test_names_are_withheld_with_the_output(play, step):
    make = "n=key-q8Zr$((2 + 2)); mkdir d e g; touch d/$n ~/$n; echo x > g/$n; ln -s $n link"
    lines = [shell(make, "run"), step, "expect_file: {path: f, save: key}"]
    result = play(steps(*lines, secrets="[key]", strict="true"), "unsafe" if "home" in step else "failed")
    assert result.failure.line == 5
    assert "q8Zr4" not in said(result)


FORMS = """
import base64, html, os, shlex, textwrap, urllib.parse
key = os.environ["KEY"]
basic = base64.b64encode(b"ada:" + key.encode()).decode()
forms = [basic, urllib.parse.quote_plus(key), html.escape(key), shlex.quote(key)]
forms += [key.encode(), key[:13] + "...", key[-9:]]
text = "\\n".join([*map(str, forms), *textwrap.wrap(basic, 10, subsequent_indent="  ")])
open("log", "w").write(text)
print(text)
"""


@pytest.mark.parametrize(
    "program",
    [
        ["spawn: python ${here}/forms.py", "expect: no"],
        ["run: {command: 'python ${here}/forms.py', stdout: {equals: no}}"],
    ],
)
@pytest.mark.parametrize("form", ["console", "tap", "github"])
def test_no_report_or_artifact_holds_another_form_of_a_secret(project, program, form):
    key = "q8Zr4 <&ä'/>w7Yp3k"
    project.write("forms.py", FORMS)
    top = {"vars": "{key: '${env.KEY}'}", "secrets": "[key]", "env": "{KEY: '${key}'}", "collect": "[log]"}
    project.write("a.yaml", steps(*program, **top))
    reports = ["--json", "out/a.json", "--junit", "out/a.xml", "--html", "out/a.html", "--artifacts", "out"]
    chosen = ["--format", "tap"] if form == "tap" else []
    env = {"KEY": key} | ({"GITHUB_ACTIONS": "true"} if form == "github" else {})
    done = project.mockrun("a.yaml", "-v", *reports, *chosen, env=env)
    assert done.returncode == 1 and "YWRhO*" in done.stdout
    written = [path.read_text() for path in (project.path / "out").rglob("*") if path.is_file()]
    for text in (done.stdout, done.stderr, *written):
        assert not re.findall("q8Zr|w7Yp|E4WnI0|N1lwM2", text)


def test_a_name_keeps_a_word_that_a_secret_begins_with(project):
    project.write("a.yaml", steps("run: 'true'", name="Reset a password", vars="{pw: password123}", secrets="[pw]"))
    assert [each["name"] for each in project.report("a.yaml", "-k", "password")["scenarios"]] == ["Reset a password"]
