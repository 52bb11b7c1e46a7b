import inspect
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import mockrun
from mockrun.api.harness import Harness
from mockrun.api.stub import stub_text
from mockrun.loading.schemas import step_schemas
from support import REPOSITORY, is_running, wait_until

pytestmark = pytest.mark.posix
GREETER = 'printf "Name? "; read name; echo "Hello $name, id 42"; read more'


@pytest.fixture(scope="module")
def harness():
    """Of its own, so that its worker does not stay among the children of other modules' tests."""
    own = Harness()
    own.keeps_workers = True
    mockrun.api.harnesses.append(lambda: own)
    yield own
    mockrun.api.harnesses.pop()
    own.close()


@pytest.fixture(autouse=True)
def _inside(inside, harness):
    pass


def test_a_dialogue_gives_back_what_each_step_captured():
    with mockrun.Session(size="40x5") as app:
        assert app.spawn(shell=GREETER) == {}
        app.write_line("${Ada} $${x}")
        assert app.expect(re.compile(r"ID (?P<id>\d+)", re.IGNORECASE)) == {"id": "42"}
        assert app.screen() == "Name? ${Ada} $${x}\nHello ${Ada} $${x}, id 42"
        assert app.expect_screen(any=[{"regex": "(?P<hi>Hello)"}, {"regex": "no (?P<id>x)"}]) == {"hi": "Hello"}
        app.expect_not("Error", for_=0.01)
        assert app.work.parent == app.root == app.home.parent and app.work.is_dir()
        assert app.port("a") == app.port("a") != app.port("b")
        pid = int(app.variables["pid"])
    assert not is_running(pid) and not app.root.exists()
    with pytest.raises(RuntimeError, match="closed"):
        app.write("x")


def test_run_gives_the_status_and_the_streams_and_takes_pythons_values():
    with mockrun.Session(files={"a ${b}": "text\n", "raw": b"\xff\0", "empty": None}) as app:
        done = app.run(shell="cat a*; echo ${HOME} >&2; exit 3", exit=3, stdout={"save": "all"}, timeout=None)
        assert (done.exit, done.stdout, done.stderr, done["all"]) == (3, "text\n", f"{app.home}\n", "text")
        assert app.run(["cat", app.work / "raw", "-"], stdin=b"\xfe").stdout_bytes == b"\xff\0\xfe"
        assert len(app.run("head -c 9000000 /dev/zero").stdout) == 9_000_000
        app.write_file("j", text='{"a": null, "b": [1, "2"]}')
        app.expect_file("j", json="b", equals=[1, "2"])
        app.expect_file("j", json="a", equals=None)
        for path, wrong in (("b", None), ("b", [1, 2])):
            with pytest.raises(mockrun.StepFailed):
                app.expect_file("j", json=path, equals=wrong, timeout=0.01)


def test_a_failure_is_reported_at_the_callers_line_and_the_session_goes_on():
    with mockrun.Session() as app:
        app.spawn(shell=GREETER)
        app.expect("Name?")
        with pytest.raises(AssertionError) as caught:
            line = inspect.currentframe().f_lineno + 1
            app.expect("Age?", timeout=0.05)
        assert isinstance(caught.value, mockrun.StepFailed) and caught.value.status == "failed"
        assert f'> {line}               app.expect("Age?"' in str(caught.value) and "│ Name?" in str(caught.value)
        assert caught.value.failure.location[:2] == (__file__, line)
        app.write_line("Ada")
        app.expect("Hello Ada")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda app: app.expect("x"), "none has been started"),
        (lambda app: app.screen(), "No terminal"),
        (lambda app: app.run("true", timout=1), 'Did you mean "timeout"'),
        (lambda app: app.run(["echo", None]), "None makes no sense"),
        (lambda app: app.run("true", env={"A": None}), "None makes no sense"),
        (lambda app: app.write_file("a", mode=0o644), 'mode="600"'),
        (lambda app: app.run("true", stdout={"not": "Error|Panic"}), 'does not mean "or"'),
        (lambda app: mockrun.Session(matrix={"a": [1]}), "parametrize"),
        (lambda app: mockrun.Session(sise="9x9"), 'Did you mean "size"'),
    ],
)
def test_a_call_that_makes_no_sense_is_invalid(call, words):
    with mockrun.Session() as app:
        with pytest.raises(mockrun.InvalidScenarios, match=re.escape(words)) as caught:
            call(app)
        assert caught.value.problems[0].location[:2] == (__file__, call.__code__.co_firstlineno)
        app.run("true", stdout={"not": "Error\u007cPanic"})


@pytest.mark.parametrize(("script", "words"), [("kill -SEGV $$", "crash"), ("exit 3", "no step looked")])
def test_leaving_the_block_raises_for_what_no_step_reported(script, words):
    with pytest.raises(mockrun.StepFailed, match=words), mockrun.Session() as app:
        app.spawn(shell=script)
        wait_until(lambda: not is_running(int(app.variables["pid"])), "its end")


@pytest.mark.linux
def test_an_unsafe_step_ends_the_session(project):
    with mockrun.Session() as app:
        for command in (f"touch {project.home}/new", "true"):
            with pytest.raises(mockrun.StepFailed, match="UNSAFE") as caught:
                app.run(command)
            assert caught.value.status == "unsafe" and not app.root.exists()


def test_the_cleanup_runs_after_an_error_which_gets_the_screen(project):
    project.write("mockrun.yaml", "isolation: {write: '${project}/out'}")
    cleanup = [{"write_line": "bye"}, {"expect": "Hello bye"}, {"write_file": project.path / "out/cleaned"}]
    with pytest.raises(KeyError) as caught, mockrun.Session(cleanup=cleanup) as app:
        app.spawn(shell=GREETER)
        app.expect("Name?")["none"]
    assert "│ Name?" in caught.value.__notes__[0] and (project.path / "out/cleaned").exists()


def test_secrets_come_back_real_and_are_masked_in_reports():
    with mockrun.Session(vars={"pin": "swordfish"}, secrets=["pin", "token"]) as app:
        app.spawn(["sh", "-c", "echo swordfish key=sesame$((6 * 7)).; read x"])
        with pytest.raises(mockrun.StepFailed) as before:
            app.expect("none", timeout=0.2)
        assert app.expect(regex=r"key=(?P<token>\w+)\.") == {"token": "sesame42"}
        assert app.screen() == "swordfish key=sesame42."
        with pytest.raises(mockrun.StepFailed) as after:
            app.expect("swordfish", timeout=0.01)
        assert not re.search("swordfish|sesame42", f"{before.value}{after.value}") and "key=***" in str(after.value)
    with pytest.raises(mockrun.InvalidScenarios, match="takes names"):
        mockrun.Session(secrets=["a-value"]).close()


def test_threads_have_sessions_of_their_own_and_can_look_while_a_step_waits():
    def echo(word):
        with mockrun.Session() as own:
            return own.run(["echo", word]).stdout

    with ThreadPoolExecutor(3) as threads, mockrun.Session(steps=[{"spawn": {"shell": GREETER}}]) as app:
        waiting = threads.submit(lambda: app.expect_file("go", timeout=60))
        assert list(threads.map(echo, "ab")) == ["a\n", "b\n"]
        wait_until(lambda: app.screen() == "Name?", "the prompt")
        (app.work / "go").touch()
        waiting.result()


@pytest.mark.linux
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL", "forgotten"])
def test_a_program_that_ends_early_leaves_nothing_and_never_loads_the_engine(project, ending):
    project.write("mockrun.yaml", "setup: {steps: [write_file: built]}")
    source = """
        import signal, sys, mockrun
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
        app = mockrun.Session()
        app.spawn("mock spawn_child")
        app.expect("GRANDCHILD")
        print("mockrun.engine.session" in sys.modules, app.work, sep="\\n", flush=True)
        app.expect_file("go", timeout=30)
    """
    command = [sys.executable, project.write("drive.py", source)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout.readline() == "False\n"
        work = Path(program.stdout.readline().strip())
        started = psutil.Process(program.pid).children(recursive=True)
        if ending == "forgotten":
            (work / "go").touch()
        else:
            program.send_signal({"SIGINT": 2, "SIGKILL": 9}[ending])
    assert program.returncode == {"SIGINT": -2, "SIGKILL": -9, "forgotten": 0}[ending]
    assert ending == "SIGKILL" or not project.roots()
    wait_until(lambda: not project.roots() and not any(is_running(each.pid) for each in started), "the teardown")


def test_every_step_is_a_method_and_the_stub_is_current():
    assert not step_schemas().keys() & vars(mockrun.Session).keys()
    assert all(callable(getattr(mockrun.Session, name)) for name in step_schemas())
    assert "for_" in inspect.signature(mockrun.Session.expect_not).parameters
    stub = REPOSITORY / "runner/mockrun/api/steps.pyi"
    assert stub.read_text(encoding="utf-8") == stub_text(), "run .ci/generate"


def test_never_still_holds_after_it_has_failed_a_step():
    with mockrun.Session(never=["Panic"]) as app:
        for _ in range(2):
            with pytest.raises(mockrun.StepFailed, match="Panic"):
                app.run("echo Panic")
            app.run("echo fine")
        app.spawn(shell='while read word; do echo "${word}ic"; done')
        for _ in range(2):
            with pytest.raises(mockrun.StepFailed, match="forbids"):
                app.write_line("Pan")
                app.expect("it never comes")
            app.write_line("Class")
            app.expect("Classic")


@pytest.mark.linux
def test_going_round_a_stub_fails_only_the_step_that_did_it():
    with mockrun.Session(stubs={"ls": {"exit": 0}}) as app:
        with pytest.raises(mockrun.StepFailed, match="not the stub"):
            app.run("env PATH=/bin:/usr/bin ls", exit="any")
        app.run("ls")
