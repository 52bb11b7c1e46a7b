import itertools
import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from mockrun import Settings
from mockrun.fuzz import choosing, findings
from mockrun.fuzz.corpus import Corpus
from mockrun.fuzz.findings import Report
from mockrun.fuzz.inputs import FuzzInput, as_steps, plainer
from mockrun.fuzz.search import FaultSearch, Follower
from mockrun.fuzz.shrinking import shrink
from mockrun.fuzz.start import starting_draft
from mockrun.fuzz.tries import Try, TryOutcome, outcome_of
from mockrun.live.workspace import Workspace
from mockrun.loading.loader import Loader
from mockrun.model.scenario import Size
from mockrun.pool.pool import Stop
from mockrun.steps.faults.expect_no_fault import ProgramFault
from support import python, shell, steps, wait_until

pytestmark = pytest.mark.linux
PLANTED = Path(__file__).with_name("planted")


class Until(Follower):
    """Ends the search at so many findings, so that no test depends on the machine's speed."""

    def __init__(self, count):
        self.stop = Stop()
        self.left = count

    def found(self, finding):
        self.left -= 1
        if not self.left:
            self.stop.request(signal.SIGINT)
        return finding._replace(file=findings.write(finding, "found"))


def search(*command, count=1, jobs=2):
    Path("found").mkdir(exist_ok=True)
    workspace, report, until = Workspace(Settings(jobs=jobs)), Report(seed=1), Until(count)
    start = starting_draft(workspace, None, command, "found", light_watch=False)
    FaultSearch(workspace, start, report, until.stop, until).run(60)
    until.stop.close()
    return report


@pytest.mark.parametrize(
    ("name", "kind", "inputs"),
    [
        ("cursor", "terminal", ["write_line: v", "write_line: x"]),
        ("debug", "never", ['write_line: "1"', "write_line"]),
        ("export", "unsafe", ["write_line: export", "write_line: y"]),
    ],
)
def test_a_finding_is_short_and_fails_until_the_program_is_mended(inside, name, kind, inputs):
    inside.write("mockrun.yaml", f"never: [DEBUG]\nenv: {{OUTSIDE: {inside.home}}}\n")
    source = (PLANTED / f"{name}.sh").read_text()
    inside.write("app.sh", source)
    (found,) = search("sh", "app.sh").findings
    assert (found.kind, [step[2:-1].replace("'", "") for step in found.steps[:-1]]) == (kind, inputs)
    assert inside.mockrun(found.file).returncode == (3 if kind == "unsafe" else 1)
    inside.write("app.sh", "set -- mended\n" + source)
    assert inside.mockrun(found.file).returncode == 0


def test_an_exception_passes_once_it_is_an_error_message(inside):
    inside.write("app.py", "print(100 // len(input('Name? ')))")
    (found,) = search("python3", "app.py").findings
    assert found.kind == "exception" and "at app.py, line 1" in found.name and len(found.steps) <= 3
    inside.write("app.py", "import sys\nsys.stdin.buffer.readline()\nsys.exit('A name is needed.')")
    assert inside.mockrun(found.file).returncode == 0


@pytest.mark.needs("cc")
def test_two_crashes_on_one_screen_are_two_findings(inside):
    subprocess.run(["cc", "-o", "panes", PLANTED / "panes.c"], check=True)
    first, second = search("./panes", count=2).findings
    assert first.name != second.name and "SIGSEGV, at panes+0x" in first.name
    assert len(first.steps) <= 4


def test_the_same_seed_tries_the_same_inputs_on_any_number_of_cores(inside, monkeypatch):
    shutil.copy(PLANTED / "cursor.sh", "app.sh")
    tried = []
    add = Corpus.add
    monkeypatch.setattr(Corpus, "add", lambda corpus, outcome: (tried[-1].append(outcome.inputs), add(corpus, outcome)))
    for jobs in (1, 3):
        tried.append([])
        search("sh", "app.sh", jobs=jobs)
    assert tried[0] == tried[1] and len(set(tried[0])) > 5
    assert len(list(Path("found").iterdir())) == 1


def test_a_scenario_leads_to_the_start_and_ctrl_c_keeps_the_finding(project):
    project.write(
        "app", "#!/bin/sh\nread word; [ $word = $(cat key) ] || exit 1\nprintf 'Name? '; read x; kill -ABRT $$"
    )
    (project.path / "app").chmod(0o755)
    project.write("key.txt", "sesame")
    project.write("login.yaml", steps("spawn: ./app", "write_line: sesame", files="{key: {from: key.txt}}"))
    taken = project.write("found/crash-sigabrt-name.yaml", "mine")
    with project.start("fuzz", "login.yaml", "--format", "json", "--for", "10m") as process:
        wait_until((project.path / "found/crash-sigabrt-name-2.yaml").exists, "a finding")
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate()[0])
    assert (process.returncode, report["interrupted"], taken.read_text()) == (1, True, "mine")
    (found,) = report["findings"]
    assert "crashed with SIGABRT" in project.mockrun(found["file"]).stdout


def test_an_error_message_is_no_finding(project):
    done = project.mockrun("fuzz", "--for", "500ms", "--", "sh", "-c", "read x; echo Error: no >&2; exit 2")
    assert done.returncode == 0 and "0 findings" in done.stdout
    assert not (project.path / "found").exists()


def test_an_error_that_isolation_has_caused_is_no_finding(project):
    (project.base / "data").write_text("x")
    project.write("a.yaml", steps(python("import os; open(os.environ['DATA'])"), env=f"{{DATA: {project.base}/data}}"))
    with project.start("fuzz", "a.yaml", "--format", "json") as process:
        report = json.loads(process.communicate()[0])
    assert (report["exit_code"], report["findings"]) == (2, [])
    assert "was denied" in report["obstacle"]["failure"]["hint"]


def test_a_fault_that_does_not_come_again_is_not_written(project):
    (project.path / "state").mkdir()
    once = "mkdir ${project}/state/seen 2>/dev/null && kill -SEGV $$; read x"
    project.write("mockrun.yaml", "isolation: {write: ['${project}/state']}")
    project.write("once.yaml", steps(shell(once)))
    report = project.report("fuzz", "once.yaml")
    assert report["findings"] == [] and "came in 0 of 3 replays" in report["notes"][0]


@pytest.mark.parametrize(
    ("words", "code", "says"),
    [
        ([], 2, "Name a program or a scenario"),
        (["cat"], 2, "put -- before it"),
        (["--", "no-such-program"], 2, "could not start"),
        (["--isolation", "checked", "--", "cat"], 3, "only where isolation is enforced"),
        (["--", "true"], 0, "exited with status 0 before any input"),
    ],
)
def test_what_cannot_be_searched_is_said(project, words, code, says):
    done = project.mockrun("fuzz", *words)
    assert done.returncode == code and says in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("program", "words"),
    [
        (shell("for i in $(seq 70); do sleep 20 & done; read x"), "64 processes"),
        (shell("truncate -s 300M big; read x"), "256 MiB"),
        (python("import os\nfor _ in range(66): os.write(1, b'\\0' * 2**20)\ninput()"), "64 MiB"),
    ],
    ids=["forks", "fills", "floods"],
)
def test_a_program_is_stopped_at_a_limit(inside, pools, program, words):
    scenarios = Loader().text(steps(program, "expect_no_fault"), "a.yaml", ".").valid()
    (result,) = pools["enforced"].run(scenarios, Settings(), drivers=[Try().play]).scenarios
    assert words in outcome_of(result).limit and not outcome_of(result).fault


def test_every_value_is_written_so_that_it_loads_as_itself(inside):
    texts = [*choosing._TEXTS, *choosing._NUMBERS, *choosing._PASTES, "${root}", "no", "null", "a #1"]
    inputs = [FuzzInput(kind, text) for kind in ("write_line", "write", "paste") for text in texts if text]
    inputs += [FuzzInput("press", key) for key in (*choosing._CHARACTERS, *choosing._OTHER_KEYS)]
    inputs += [FuzzInput("hex", each) for each in choosing._NOT_UTF8]
    text = "steps:\n- spawn: cat\n" + "".join(as_steps([each])[0] for each in inputs)
    text += "".join(as_steps([FuzzInput("press", key) for key in choosing._CHARACTERS]))
    _, *loaded, together = Loader().text(text, "a.yaml", ".").valid()[0].steps
    assert [step[:2] for step in loaded] == [each.step(None)[:2] for each in inputs]
    assert together.fields["keys"] == list(choosing._CHARACTERS)


def test_shrinking_drops_detours_and_makes_the_rest_plain():
    fault = ProgramFault("crash", "SIGSEGV")

    def play(batch):
        def fails(inputs):
            return any(a.value == "go" and b.value.startswith("-") for a, b in itertools.pairwise(inputs))

        return [TryOutcome(inputs=each, fault=fault if fails(each) else None) for each in batch]

    inputs = tuple(FuzzInput("write_line", text) for text in [*"abcdefgh", "go", "-273.15", "x"])
    for width in (1, 4):
        small = shrink(TryOutcome(inputs=inputs, fault=fault), play, width, Size(80, 24))
        assert [each.value for each in small.inputs] == ["go", "-"]
    assert [each.value for each in plainer(FuzzInput("resize", "2x1"), Size(80, 24))] == ["2x24", "80x1"]
