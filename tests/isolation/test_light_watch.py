"""`watch: light` leaves most calls to Landlock, and protects as much."""

import os
from pathlib import Path

import pytest

from support import python, shell, steps

pytestmark = pytest.mark.linux
LIGHT = "isolation: {watch: light}"


@pytest.fixture
def decoy():
    path = Path(f"/dev/shm/decoy-{os.urandom(4).hex()}")
    path.write_text("kept")
    yield path
    path.unlink(missing_ok=True)


def test_it_blocks_files(play, with_landlock):
    attempts = "! mkdir ${env.DECOY}/new && ! cat ${env.DECOY}/diary.txt && ! rm -f ${env.DECOY}/diary.txt"
    nameless = python("import ctypes; assert ctypes.CDLL(None).tmpfile()", "run")
    assert play(steps(shell(attempts, "run"), nameless) + LIGHT).isolation.unprotected == ()
    play(steps(shell("chmod 777 ${env.DECOY}/diary.txt; true", "run")) + LIGHT, "unsafe")


@pytest.mark.parametrize("call", ["os.truncate(path, 0)", "os.open(path, os.O_RDONLY | os.O_TRUNC)"])
def test_it_blocks_truncation_on_every_kernel(play, project, call):
    kept = project.write("kept.txt", "kept")
    step = python(f"import os; path = '{kept}'; {call}", "run", exit=1, stderr="PermissionError")
    play(steps(step, isolation=f"{{watch: light, tolerate: [{kept}]}}"))
    assert kept.read_text() == "kept"


def test_it_closes_shared_memory(play, decoy, with_landlock):
    play(steps(shell(f"! rm -f {decoy} && ! cat {decoy} && ! touch {decoy}-new", "run")) + LIGHT)
    assert decoy.read_text() == "kept"


def test_it_opens_the_shared_memory_that_is_declared(play, decoy):
    play(steps(f"run: {{command: cat {decoy}, stdout: kept}}", isolation=f"{{watch: light, write: [{decoy}]}}"))
    new = f"{{watch: light, write: [{decoy}-new]}}"
    play(steps(shell(f"touch {decoy}-new && rm {decoy}-new", "run"), isolation=new))
    play(steps(f"run: rm {decoy}", isolation=new), "unsafe")
    assert decoy.read_text() == "kept"


def test_without_landlock_the_listener_gets_every_call(project, without):
    entry = project.run(steps("run: mkdir ${env.DECOY}/new") + LIGHT, prefix=without("landlock"))
    assert (entry["status"], entry["isolation"]["watch"]) == ("unsafe", "light")
