import json
import sys

import pytest

pytestmark = pytest.mark.posix

SHOP = """
echo "Welcome to the shop"
printf 'Your name? '; read name
echo "Order $$ placed for $name"
echo "Thank you, come again"
"""
REWORDED = SHOP.replace("the shop", "our store").replace("Your name", "Your first name").replace("placed", "accepted")
RECORDED = """steps:
  - spawn: sh ${here}/shop.sh
  - expect_next: |   # the greeting
      Welcome to the shop
  - expect_next: Your name?
  - write_line: Ada
  - expect_next:
      like: |
        Order * placed for Ada
        Thank you, come again
      filled: true
  - expect_no_more
"""
BY_HAND = """vars: {who: Bob}
steps:
  - include: _start.yaml
  - write_line: ${who}
  - expect_screen: 'placed for ${who}'  # not for anyone else
"""
ON_PIPES = """cases: [{who: Cy}, {who: Di}]
steps:
  - run:
      command: sh ${here}/shop.sh
      stdin: "${who}\\n"
      stdout: [Welcome to the shop, {like: "Order * placed for ${who}"}, {not: Error}]
"""
START = "steps:\n  - spawn: sh ${here}/shop.sh\n  - expect: Your name?\n"


@pytest.fixture
def review(project):
    def run(scenario, *arguments):
        path = project.write("a.yaml", scenario)
        done = project.mockrun("review", "a.yaml", *arguments)
        return done, path.read_text()

    return run


def printing(text, check):
    return f"  - run:\n      shell: echo {text}\n      stdout: {check}\n"


@pytest.mark.linux  # Elsewhere a wrong check waits out its timeout.
def test_three_messages_in_twenty_scenarios_take_three_answers(project):
    import pexpect

    files = {"_start.yaml": START}
    files |= {f"recorded{n}.yaml": RECORDED for n in range(10)}
    files |= {f"hand{n}.yaml": BY_HAND for n in range(6)} | {f"pipes{n}.yaml": ON_PIPES for n in range(2)}
    for name, text in files.items():
        project.write(name, text)
    project.write("shop.sh", REWORDED)
    # No check may wait out this timeout.
    command = ["-m", "mockrun", "review", ".", "--timeout", "1h"]
    person = pexpect.spawn(sys.executable, command, cwd=project.path, env=project.env, timeout=120)
    for number in (1, 2, 3):
        person.expect(f"CHANGE {number} of 3")
        person.expect("Accept it")
        person.sendline("y")
    person.expect("20 passed")
    person.expect(pexpect.EOF)
    assert person.wait() == 0
    for name, text in files.items():
        text = text.replace("the shop", "our store").replace("Your name", "Your first name")
        assert (project.path / name).read_text() == text.replace("placed", "accepted")


def test_only_what_a_person_accepts_is_written(project):
    import pexpect

    project.write("shop.sh", REWORDED)
    path = project.write("a.yaml", RECORDED)
    person = pexpect.spawn(sys.executable, ["-m", "mockrun", "review", "a.yaml"], cwd=project.path, env=project.env)
    for answer in ("perhaps", "n", "Y", "q"):
        person.expect("Accept it", timeout=60)
        person.sendline(answer)
    person.expect("Not accepted: 2 changes", timeout=60)
    person.expect(pexpect.EOF)
    assert person.wait() == 1
    assert path.read_text() == RECORDED.replace("Your name", "Your first name")


def test_without_a_terminal_it_only_shows(review):
    scenario = "steps:\n" + printing("Item stored", "Item saved")
    done, text = review(scenario)
    assert (done.returncode, text) == (1, scenario)
    assert "-Item saved" in done.stdout and "+Item stored" in done.stdout and "--accept" in done.stdout
    done, text = review(scenario, "--format", "json")
    place = {"kind": "check", "file": "a.yaml", "line": 4, "old": "Item saved", "new": "Item stored"}
    assert (done.returncode, text, json.loads(done.stdout)["changes"]) == (1, scenario, [{"places": [place]}])


def test_every_kind_of_check_in_one_run(review):
    scenario = """secrets: [key]
vars: {key: hunter2-hunter2}
steps:
  - run:
      shell: |
        echo "Wrote to $PWD/out"; echo "It is new, so new" >&2
        echo 'The new text' > out; echo '{"a": "the new state"}' > j
      stdout: Wrote OLD ${work}/out
      stderr: {equals: "It is OLD, so OLD\\n"}
  - expect_file: {path: out, exactly: "The OLD text\\n"}
  - expect_file: {path: j, json: a, equals: the OLD state}
  - expect_file: {path: j, json: $, equals: {a: the OLD state}}
  - run:
      shell: echo "The new key is ${key}"
      stdout:
        any: ["The OLD key is ${key}", zzz]
cleanup:
  - run:
      shell: echo Left in $HOME
      stdout: {equals: "Left at ${home}\\n"}
"""
    done, text = review(scenario, "--accept")
    assert done.returncode == 0, done.stdout
    assert text == scenario.replace("Wrote OLD", "Wrote to").replace("OLD", "new").replace("Left at", "Left in")
    assert "hunter2" not in done.stdout


@pytest.mark.parametrize(
    "steps",
    [
        "  - run: {shell: 'echo Item stored; exit 3', stdout: Item saved}\n",
        "  - spawn: {shell: 'echo Item stored; kill -SEGV $$'}\n  - expect: Item saved\n",
        "  - spawn: {shell: 'echo Item stored'}\n  - expect: Item saved\nnever: [stored]\n",
        printing("Item saved", "{not: Item saved}"),
        printing("Something else", "Item saved"),
        printing("Line one", '{equals: "Line one\\nLine two\\n"}'),
        printing("Item stored $$$$", '{equals: "Item saved\\n"}'),
        printing("Item stored", "Item saved") + "known_failure: a fault\n",
        pytest.param(
            "  - run: {shell: 'echo Item stored; echo x > ${here}/x || true', stdout: Item saved}\n",
            marks=pytest.mark.linux,  # Elsewhere a blocked attempt is not seen.
        ),
        "  - spawn: echo Saved item two\n  - expect: Saved item one\n  - expect: Saved item two\n",
        "  - spawn: echo Saved two\n  - expect_next: Saved one\n  - expect_next: Saved two\n",
    ],
)
def test_what_is_never_accepted(review, steps):
    done, text = review("steps:\n" + steps, "--accept")
    assert text == "steps:\n" + steps
    is_unsafe = "> ${here}" in steps
    assert done.returncode == (0 if "known_failure" in steps else 3 if is_unsafe else 1), done.stdout


def test_a_recording_gains_lines_but_loses_none(review):
    scenario = "steps:\n  - spawn: printf 'One\\nNew\\nTwo\\nEnd'\n  - expect_next: |\n      One\n      Two\n"
    scenario += "  - expect_next: End\n  - run:\n      shell: echo One; echo New; echo Two\n"
    scenario += '      stdout: {text: "One\\nTwo\\n", whole: true}\n'
    done, text = review(scenario, "--accept")
    assert done.returncode == 0, done.stdout
    assert text == scenario.replace("      Two", "      New\n      Two").replace('"One\\n', '"One\\nNew\\n')
    shorter = text.replace("'One\\nNew", "'One")
    done, text = review(shorter, "--accept")
    assert (done.returncode, text) == (1, shorter)


def test_requests_and_answers(review):
    scenario = """steps:
  - serve: {port: "${port.api}", routes: {POST /x: {body: The new answer, delay: 400ms}}}
  - request: {url: "http://127.0.0.1:${port.api}/x", send: The new order, body: The OLD answer}
  - run:
      command: [PYTHON, -]
      stdin: import urllib.request as u; u.urlopen('http://127.0.0.1:${port.api}/x', b'A new letter')
  - expect_request: {route: POST /x, body: A OLD letter}
""".replace("PYTHON", sys.executable)
    done, text = review(scenario, "--accept")
    assert (done.returncode, text) == (0, scenario.replace("OLD", "new")), done.stdout


def test_a_text_that_comes_late_is_waited_for(review):
    scenario = "steps:\n  - spawn: {shell: 'echo Item saving; sleep 0.7; echo Item saved'}\n  - expect: Item saved\n"
    done, text = review(scenario, "--accept")
    assert (done.returncode, text) == (0, scenario) and "nothing to review" in done.stdout


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("cases: [{said: Item saved}]\nsteps:\n" + printing("Item stored", "${said}"), "comes from ${said}"),
        ("matrix: {it: [saved, stored]}\nsteps:\n" + printing("Item ${it}", "Item saved"), "Several places"),
        ("vars: {a: &a Item saved}\nsteps:\n" + printing("Item stored", "*a"), "Several places"),
    ],
)
def test_what_is_only_pointed_out(review, scenario, words):
    done, text = review(scenario, "--accept")
    assert (done.returncode, text) == (1, scenario) and words in done.stdout


def test_a_new_secret_or_root_becomes_a_reference(review):
    scenario = "secrets: [key]\nvars: {key: hunter2-hunter2}\nsteps:\n"
    said = "You are now logged in to the service"
    scenario += printing(said + " with ${key} at $PWD", f'{{equals: "{said}\\n"}}')
    done, text = review(scenario, "--accept")
    assert text == scenario.replace('service\\n"', 'service with ${key} at ${work}\\n"'), done.stdout


def test_snapshots_and_examples(project):
    used = "steps:\n" + printing("Item stored", "{snapshot: used}")
    others = "---\nskip: later\nsteps:\n" + printing("x", "{snapshot: skipped}")
    others += "---\nname: other\nmatrix: {n: [1]}\nsteps:\n" + printing("x", '{snapshot: "n${n}"}')
    project.write("a.yaml", "name: chosen\n" + used + "  - try_examples: page.md\n" + others)
    page = project.path / "page.md"
    page.write_bytes(b"\xef\xbb\xbfHi\r\n```console\r\n$ echo Item stored\r\nItem saved\r\n```\r\n")
    for name in ("a/used", "a/skipped", "a/n1", "a/n2", "gone/x", "test_it/x"):
        project.write(f"__snapshots__/{name}.txt", "Item saved\n")
    project.write("test_it.py", "")
    done = project.mockrun("review", ".", "-k", "chosen", "--accept")
    assert done.returncode == 0 and "CHANGE 3 of 3" in done.stdout, done.stdout
    folder = project.path / "__snapshots__"
    left = {str(each.relative_to(folder)): each.read_text()[5:-1] for each in folder.glob("*/*")}
    assert left == {"a/used.txt": "stored", "a/skipped.txt": "saved", "a/n1.txt": "saved", "test_it/x.txt": "saved"}
    assert page.read_bytes() == b"\xef\xbb\xbfHi\r\n```console\r\n$ echo Item stored\r\nItem stored\r\n```\r\n"


def test_each_way_to_take_a_snapshot_keeps_it(project):
    steps = "steps:\n  - spawn: echo Item saved\n  - snapshot: a\n  - snapshot: {name: b}\n"
    steps += "  - expect_screen: {snapshot: c}\n  - expect_folder: {path: ., snapshot: d}\n  - include: _e.yaml\n"
    project.write("a.yaml", "skip: later\n" + steps + "cleanup: [snapshot: f]\n")
    project.write("_e.yaml", "vars: {it: e}\nsteps:\n  - snapshot: in ${it}\n")
    for name in ("a", "b", "c", "d", "in e", "f", "g"):
        project.write(f"__snapshots__/a/{name}.txt", "Item saved\n")
    (change,) = json.loads(project.mockrun("review", "a.yaml", "--format", "json").stdout)["changes"]
    assert [each["file"] for each in change["places"]] == ["__snapshots__/a/g.txt"]


def test_a_run_names_one_cause_once_and_points_to_review(project):
    for name in "abc":
        project.write(f"{name}.yaml", "steps:\n" + printing(f"Item {name} stored", f"Item {name} saved"))
    project.write("d.yaml", "steps:\n" + printing("Something else", "Item saved"))
    out = project.mockrun(".", "--update").stdout
    assert out.count("Run it again") == 2 and out.count("FAIL") == 4
    assert "2 more failed for the same cause" in out and "--update writes only snapshots" in out
    assert "mockrun review a.yaml b.yaml c.yaml\n" in out
    assert "mockrun review" not in project.mockrun("d.yaml").stdout
