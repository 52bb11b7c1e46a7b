import asyncio
import json
import re
import subprocess

import psutil
import pytest

from support import MOCKRUN, REPOSITORY, is_running, wait_until

mcp = pytest.importorskip("mcp")

LONG_WAIT = "steps: [spawn: mock spawn_child, write_file: up, wait: 10 minutes]"


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def status(self, scenario):
        return (await self("run", scenario=scenario))["scenarios"][0]["status"]


def talk(project, conversation, *arguments, env=None):
    async def connected():
        words = [*MOCKRUN[1:], "mcp", *arguments]
        server = mcp.StdioServerParameters(
            command=MOCKRUN[0], args=words, cwd=project.path, env=project.env | (env or {})
        )
        async with mcp.Client(mcp.stdio_client(server)) as client:
            return await asyncio.wait_for(conversation(Agent(client)), 120)

    return asyncio.run(connected())


def test_validate_run_and_the_reference(project):
    project.write("suite/a.yaml", "name: one\nsteps: [run: mock exit 0]\n---\nname: two\nsteps: [run: mock exit 1]")

    async def conversation(agent):
        page = (REPOSITORY / "docs/agents.md").read_text(encoding="utf-8")
        for tool in (await agent.client.list_tools()).tools:
            row = re.search(rf"(?m)^\| `{tool.name}` \| (.*?) \|", page)[1]
            assert set(re.findall(r"`(\w+)`", row)) == set(tool.input_schema["properties"])
        assert "expect_screen" in (await agent("reference"))["result"]
        assert "Did you mean" in await agent.refused("reference", name="expcet")
        invalid = await agent("validate", scenario="steps:\n  - spwan: x")
        assert not invalid["valid"] and invalid["problems"][0]["line"] == 2
        assert (await agent("validate", scenario="steps: [wait: 1s]"))["warnings"]
        assert (await agent("run", scenario="steps: []"))["exit_code"] == 2
        assert (await agent("run", paths=["suite"]))["summary"]["failed"] == 1
        assert (await agent("run", paths=["**/*.yaml"], keyword="one"))["exit_code"] == 0
        assert "nothing to run" in await agent.refused("run", paths=["suite"], keyword="three")
        assert "either" in await agent.refused("run")
        assert "no session" in await agent.refused("step", session="s9", step="kill")

    talk(project, conversation)


def test_a_live_session_exports_what_passed_and_it_replays(project):
    project.write("_say.yaml", "steps: [write: '${word}', expect: {text: 'good', timeout: '${patience}'}]")

    async def conversation(agent):
        session = (await agent("open", setup="size: 40x5\nfiles: {a.txt: hi}"))["session"]

        async def step(text):
            return await agent("step", session=session, step=text)

        assert "nothing to export" in await agent.refused("export", session=session)
        await step("spawn:\n  command: mock spawn_child\n  terminal: first")
        found = await step(r"- expect: {regex: 'PID:(?P<child>\d+)'}")
        assert is_running(int(found["variables"]["child"]))
        await step("spawn: mock echo")
        assert (await step({"write": "hello"}))["screen"] == "hello"
        unchanged = await step("expect: hello")
        assert unchanged["screen_unchanged"] and "screen" not in unchanged
        failed = await step("include: {file: _say.yaml, vars: {word: bad, patience: 50ms}}")
        assert failed["status"] == "failed" and "did not print" in failed["failure"]["message"]
        assert (await step("include: {file: _say.yaml, vars: {word: good, patience: 30s}}"))["status"] == "passed"
        assert (await step('{"check_pid": "${child}"}'))["status"] == "passed"
        for text, words in (("expcet: x", "Did you mean"), ("- kill\n- kill", "exactly one"), ("", "exactly one")):
            assert words in await agent.refused("step", session=session, step=text)
        assert "GRANDCHILD" in (await agent("screen", session=session, terminal="first"))["screen"]
        assert (await agent("screen", session=session, terminal="other"))["status"] == "failed"
        assert (await agent("screen", session=session))["screen"] == "hellobadgood"
        exported = await agent("export", session=session)
        assert exported["replay"]["status"] == "passed" and "bad" not in exported["scenario"]
        assert (await agent("close", session=session))["status"] == "passed"
        assert not project.roots() and not is_running(int(found["variables"]["child"]))
        for setup in ("steps: [kill]", "{size: 9x9}", "size: big", "matrix: {a: [1]}"):
            await agent.refused("open", setup=setup)
        missing = await agent("open", setup="requires: no-such-program")
        assert missing["ended"] and missing["status"] == "failed" and "session" not in missing
        return exported["scenario"]

    project.passes(talk(project, conversation))


@pytest.mark.linux
@pytest.mark.parametrize(
    "own", ["vars: {who: Bob, n: 007}\nsecrets: [pin]", "secrets: [pin]\nvars:\n  n: 007\nsize: 9x9"]
)
def test_an_export_runs_without_the_variables_that_its_session_was_given(project, own):
    async def conversation(agent):
        session = (await agent("open", setup=own, variables={"who": "${Ann}", "pin": "sesame"}))["session"]
        echo = "run: {command: mock echo, stdin: '${who} ${n} ${pin}', stdout: '$${Ann} 007'}"
        assert (await agent("step", session=session, step=echo))["output"] == "[stdout]\n${Ann} 007 ***"
        spawned = await agent("step", session=session, step="spawn: mock echo")
        assert is_running(int(spawned["variables"]["pid"])) and not spawned["output"]
        return (await agent("export", session=session))["scenario"]

    exported = talk(project, conversation)
    assert "sesame" not in exported
    project.passes(exported, env={"PIN": "other"})


def test_review_only_proposes(project):
    text = "steps:\n  - run: {command: mock echo, stdin: Item stored, stdout: Item saved}\n"
    path = project.write("a.yaml", text)

    async def conversation(agent):
        (change,) = (await agent("review", paths=["."]))["changes"]
        assert change["places"][0]["new"] == "Item stored" and path.read_text() == text
        assert "outside" in await agent.refused("review", paths=["../x.yaml"])

    talk(project, conversation)


@pytest.mark.linux
def test_fuzz_gives_a_scenario_that_fails_and_its_time_is_bounded(project):
    async def conversation(agent):
        (found,) = (await agent("fuzz", command=["sh", "-c", "kill -SEGV $$"], seconds=5))["findings"]
        assert (await agent("run", scenario=found["scenario"]))["exit_code"] == 1
        assert "at most 300" in await agent.refused("fuzz", command=["cat"], seconds=301)
        assert "outside" in await agent.refused("fuzz", file="../x.yaml")

    talk(project, conversation)


def test_falsify_the_compact_report_and_an_unknown_argument(project):
    project.write(
        "a.yaml", "name: weak\nsteps: [spawn: mock echo, write: hi]\n---\nname: bad\nsteps: [run: mock exit 1]"
    )

    async def conversation(agent):
        found = await agent("falsify", paths=["a.yaml"], keyword="weak")
        faults = found["scenarios"][0]["faults"]
        assert found["exit_code"] == 1 and ("input", False) in [(each["kind"], each["noticed"]) for each in faults]
        compact = await agent("run", paths=["a.yaml"], compact=True)
        assert compact["summary"] == {"passed": 1, "failed": 1}
        assert [each["name"] for each in compact["scenarios"]] == ["bad"]
        assert 'Did you mean "keyword"' in await agent.refused("run", paths=["a.yaml"], keywords="weak")
        assert "outside" in await agent.refused("falsify", paths=["../x.yaml"])

    talk(project, conversation)


def test_a_file_is_opened_at_a_line_and_gets_several_steps_and_checks(project):
    project.write("a.yaml", "steps:\n  - spawn: mock echo\n  - write: one\n  - write: never\n")

    async def conversation(agent):
        opened = await agent("open", file="a.yaml", until=4)
        session = opened["session"]
        assert opened["screen"] == "one" and opened["cursor"]["column"] == 4
        done = await agent("step", session=session, steps=[{"write": "two"}, "run: mock exit 1", "write: three"])
        assert (done["status"], done["steps_passed"], done["screen"]) == ("failed", 1, "onetwo")
        exported = await agent("export", session=session, checks=True)
        assert exported["replay"]["status"] == "passed" and re.search("expect.*two", exported["scenario"])
        for arguments in ({"file": "../a.yaml"}, {"file": "a.yaml", "setup": "size: 9x9"}, {"until": 2}):
            await agent.refused("open", **arguments)

        waiting = asyncio.create_task(agent("step", session=session, step="expect: {text: x, timeout: 10 minutes}"))
        while "waiting_step" not in (seen := await agent("screen", session=session)):
            assert not waiting.done()
        assert seen["screen"] == "onetwo"
        waiting.cancel()

    talk(project, conversation)
    wait_until(lambda: not project.roots(), "the teardown")


@pytest.mark.posix
def test_an_agent_cannot_widen_the_isolation(project):
    outside = project.base / "outside"
    outside.mkdir()
    (outside / "_x.yaml").write_text("steps: [OUTSIDE-TEXT]")
    (outside / "x.yaml").write_text("steps: [OUTSIDE-TEXT]")
    (project.path / "link").symlink_to(outside)
    project.write("mockrun.yaml", "isolation: {write: ['${project}/build']}")

    async def conversation(agent):
        assert await agent.status("steps: [run: 'touch ${project}/build/ok']") == "passed"
        wide = f"isolation: {{write: {outside}}}\nsteps: [run: touch {outside}/new]"
        assert (await agent("falsify", scenario=wide))["exit_code"] and not (outside / "new").exists()
        for grant in (f"write: {outside}", f"read: {outside}", "write: '${project}'", "tolerate: '*'"):
            assert await agent.status(f"isolation: {{{grant}}}\nsteps: [run: mock exit 0]") == "unsafe"
            assert (await agent("open", setup=f"isolation: {{{grant}}}"))["status"] == "unsafe"
        assert await agent.status(f"files: {{a: {{from: {outside}/x.yaml}}}}\nsteps: [run: cat a]") == "unsafe"
        for arguments in (
            *({"paths": [path]} for path in ("../outside/x.yaml", str(outside), "link", "*/x.yaml", ".", "-")),
            *({"scenario": f"steps: [include: {path}/_x.yaml]"} for path in (outside, "link")),
        ):
            answer = json.dumps(await agent("run", **arguments))
            assert "outside the server's project" in answer and "OUTSIDE-TEXT" not in answer
        await agent.refused("run", scenario="steps: [run: ls]", variables={"project": "/"})
        assert await agent.status("steps: [spawn: mock exit 0, snapshot: new]") == "failed"
        assert not (project.path / "__snapshots__").exists()

        project.write("mockrun.yaml", f"isolation: {{write: [{outside}]}}")
        assert await agent.status("steps: [run: mock exit 0]") == "unsafe"

    talk(project, conversation)


@pytest.mark.linux
def test_a_violation_ends_a_session_and_is_not_exported(project):
    async def conversation(agent):
        session = (await agent("open"))["session"]
        await agent("step", session=session, step="run: mock exit 0")
        ended = await agent("step", session=session, step=f"run: touch {project.home}/new")
        assert ended["ended"] and ended["status"] == "unsafe" and ended["isolation"]["violations"]
        assert "touch" not in (await agent("export", session=session, replay=False))["scenario"]

    talk(project, conversation)


def test_only_chosen_environment_variables_reach_an_agent(project):
    project.write("mockrun.yaml", "vars: {named: '${env.NAMED}'}")

    async def conversation(agent):
        answer = json.dumps(await agent("validate", scenario="timeout: ${env.TOKEN}\nsteps: [run: mock exit 0]"))
        assert "--pass-env TOKEN" in answer and "sesame" not in answer
        assert await agent.status("steps: [run: {command: 'mock exit ${env.PASSED}${named}', exit: 12}]") == "passed"

    talk(project, conversation, "--pass-env", "PASSED", env={"TOKEN": "sesame", "PASSED": "1", "NAMED": "2"})


@pytest.mark.parametrize("ending", ["cancel", "disconnect", "kill"])
def test_everything_is_torn_down(project, ending):
    before = set(psutil.Process().children())

    def is_clean(processes):
        return not project.roots() and not any(is_running(each.pid) for each in processes)

    async def conversation(agent):
        session = (await agent("open"))["session"]
        await agent("step", session=session, step="spawn: mock spawn_child")
        project.write("_long.yaml", LONG_WAIT)
        calls = [
            asyncio.create_task(agent("step", session=session, step="include: _long.yaml")),
            asyncio.create_task(agent("run", scenario=LONG_WAIT)),
        ]
        await asyncio.to_thread(wait_until, lambda: len([*project.temp.glob("*/work/up")]) == 2, "both waits")
        (server,) = set(psutil.Process().children()) - before
        # On Windows the server has a console host of its own, which ends only with it.
        started = [each for each in server.children(recursive=True) if each.name() != "conhost.exe"]
        if ending == "kill":
            server.kill()
            # Now, since on Windows the client kills all that is left as it leaves.
            await asyncio.to_thread(wait_until, lambda: is_clean(started), "the teardown")
        elif ending == "cancel":
            for call in calls:
                call.cancel()
            await asyncio.to_thread(wait_until, lambda: is_clean(started), "the teardown")
            assert (await agent("screen", session=session))["ended"]
        for call in calls:
            call.add_done_callback(lambda done: done.cancelled() or done.exception())
        return [server, *started]

    processes = talk(project, conversation)
    wait_until(lambda: is_clean(processes), "the teardown")


def test_the_server_ends_by_itself_when_its_input_does(project):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with project.start("mcp", stdin=subprocess.PIPE) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        try:
            send(id=1, method="initialize", params=hello)
            assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "mockrun"
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={"name": "run", "arguments": {"scenario": LONG_WAIT}})
            wait_until(lambda: [*project.temp.glob("*/work/up")], "the wait")
            _, errors = server.communicate(timeout=30)
        finally:
            server.kill()
    assert server.returncode == 0 and "Traceback" not in errors and not project.roots()


def test_a_long_call_sends_progress_and_can_be_undone(project):
    async def conversation(agent):
        session = (await agent("open"))["session"]
        await agent("step", session=session, step="spawn: mock sleep 50000")  # It wakes within the timeout below.
        told = []

        async def note(progress, total, message):
            told.append(message)
            (project.roots()[0] / "work/told").touch()

        step = {"expect_file": {"path": "told", "timeout": "1 minute"}}
        done = await agent.client.call_tool("step", {"session": session, "step": step}, progress_callback=note)
        assert done.structured_content["failure"] is None and '"step" has run for' in told[0]
        assert (await agent("undo", session=session, count=2))["undone"][1].startswith("- expect_file: {path")
        assert "nothing to export" in await agent.refused("export", session=session)

    talk(project, conversation)


def test_a_home_is_no_project(project):
    done = project.mockrun("mcp", "--project", project.home)
    assert done.returncode == 2 and "whole home" in done.stderr


def test_without_the_sdk_it_says_what_to_install(project):
    source = "import sys; sys.modules['mcp'] = None; from mockrun.cli.main import main; sys.exit(main(['mcp']))"
    done = subprocess.run([MOCKRUN[0], "-c", source], env=project.env, capture_output=True, text=True)
    assert done.returncode == 2 and 'pip install ".[mcp]"' in done.stderr
