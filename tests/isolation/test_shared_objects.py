"""/dev/shm, message queues and System V objects. Every one here is made by the test."""

import contextlib
import ctypes
import os
import signal
from pathlib import Path

import pytest

from support import python, said, shell, steps, wait_until

pytestmark = pytest.mark.linux
CREATE, EXCLUSIVE, NO_WAIT = 0o1600, 0o2000, 0o4000
LIBC = "import ctypes, os; c = ctypes.CDLL(None); c.shmat.restype = ctypes.c_long\n"


def calling(source, step="run"):
    return python(LIBC + source, step)


class Objects:
    """One of each kind goes by this name or key, once somebody has made it."""

    def __init__(self):
        self.libc = ctypes.CDLL(None)
        self.key = int.from_bytes(os.urandom(3)) + (1 << 30)
        self.name = f"mockrun-test-{self.key}"
        self.file = Path("/dev/shm", self.name)
        self.queue = f"/{self.name}".encode()

    def make_all(self):
        return f"""
assert c.shmget({self.key}, 64, {CREATE | EXCLUSIVE}) >= 0
assert c.semget({self.key}, 1, {CREATE | EXCLUSIVE}) >= 0
assert c.msgget({self.key}, {CREATE | EXCLUSIVE}) >= 0
os.close(c.mq_open({self.queue}, os.O_CREAT | os.O_EXCL, 0o600, (ctypes.c_long * 8)(0, 2, 8)))
with open("{self.file}", "x") as file: file.write("kept")
"""

    def numbers(self):
        key, libc = self.key, self.libc
        return {"shm": libc.shmget(key, 0, 0), "sem": libc.semget(key, 0, 0), "msg": libc.msgget(key, 0)}

    def state(self):
        """Of those that exist. Any use of a System V object moves one of its times."""
        found = {}
        for kind, number in self.numbers().items():
            rows = [line.split() for line in Path("/proc/sysvipc", kind).read_text().splitlines()]
            if own := [row for row in rows if row[1] == str(number)]:
                found[kind] = own
        if (queue := self.libc.mq_open(self.queue, os.O_RDONLY)) >= 0:
            found["queue"] = os.read(queue, 99)
            os.close(queue)
        if self.file.is_file():
            found["file"] = (self.file.read_text(), self.file.stat().st_mode)
        return found

    def remove(self):
        numbers = self.numbers()
        self.libc.shmctl(numbers["shm"], 0, None)
        self.libc.semctl(numbers["sem"], 0, 0)
        self.libc.msgctl(numbers["msg"], 0, None)
        self.libc.mq_unlink(self.queue)
        with contextlib.suppress(FileNotFoundError):
            self.file.unlink()


@pytest.fixture
def objects():
    made = Objects()
    yield made
    made.remove()


@pytest.fixture
def persons(objects):
    exec(LIBC + objects.make_all())
    return objects


# What a program does, and the word by which the report must name it.
ACCIDENTS = {
    "overwrite a file": ("c.creat(b'{file}', 0o600)", "{file}"),
    "shm_open": ("os.write(c.shm_open({queue}, os.O_RDWR, 0), b'lost')", "{file}"),
    "delete a file": ("c.unlink(b'{file}')", "{file}"),
    "replace a file": ("c.creat(b'{file}.new', 0o600); c.rename(b'{file}.new', b'{file}')", "{file}"),
    "chmod a file": ("c.chmod(b'{file}', 0o777)", "{file}"),
    "send to a queue": ("c.mq_send(c.mq_open({queue}, os.O_WRONLY), b'x', 1, 0)", "/dev/mqueue/{name}"),
    "delete a queue": ("c.mq_unlink({queue})", "/dev/mqueue/{name}"),
    "attach by key": (f"c.shmat(c.shmget({{key}}, 64, {CREATE}), None, 0)", "shared memory {shm}"),
    "attach by number": ("c.shmat({shm}, None, 0)", "shared memory {shm}"),
    "remove memory": ("c.shmctl({shm}, 0, None)", "shared memory {shm}"),
    "set a semaphore": (
        "c.semctl(c.semget({key}, 1, 0), 0, 16, 5); c.semop({sem}, bytes([0, 0, 1, 0, 0, 0]), 1)",
        "semaphore set {sem}",
    ),
    "send a message": (f"c.msgsnd({{msg}}, bytes([1] + [0] * 8), 1, {NO_WAIT})", "message queue {msg}"),
    "remove a queue": ("c.msgctl(c.msgget({key}, 0), 0, None)", "message queue {msg}"),
}


@pytest.mark.parametrize("way", ACCIDENTS)
def test_a_strangers_object_is_blocked(play, persons, way):
    source, word = (text.format(**vars(persons), **persons.numbers()) for text in ACCIDENTS[way])
    scenario = steps(calling(f"try: {source}\nexcept OSError: pass"))
    before = persons.state()
    assert word in said(play(scenario, "unsafe"))
    assert persons.state() == before
    play(scenario + "strict: false", "unsafe")


def test_looking_and_failing_to_create_raise_no_alarm(play, persons):
    before = persons.state()
    source = f"""
assert c.shmget({persons.key}, 64, {CREATE | EXCLUSIVE}) == -1
assert c.shmget({persons.key + 1}, 0, 0) == -1
assert c.shmctl({persons.numbers()["shm"]}, 2, bytes(512)) == 0
assert c.shm_open({persons.queue}, os.O_CREAT | os.O_EXCL, 0o600) == -1
assert c.mq_open({persons.queue}, os.O_CREAT | os.O_EXCL, 0o600, None) == -1
assert "{persons.name}" in os.listdir("/dev/shm")
"""
    play(steps(calling(source)))
    assert persons.state() == before


@pytest.mark.parametrize("keep", [False, True])
def test_what_it_made_is_its_own_in_every_program_and_is_removed(play, objects, project, keep):
    numbers = "c.shmget({key}, 0, 0), c.semget({key}, 0, 0), c.msgget({key}, 0), c.mq_open({queue}, 0)"
    use = calling(f"assert min({numbers.format(**vars(objects))}) >= 0; open('{objects.file}', 'a')")
    folder = shell(f"mkdir -p {objects.file}.d/a && touch {objects.file}.d/a/b && chmod 0 {objects.file}.d/a", "run")
    result = play(steps(calling(objects.make_all()), use, folder), keep=keep, root=str(project.base / "r"))
    assert (objects.state(), list(objects.file.parent.glob(objects.name + "*"))) == ({}, [])
    assert bool(result.kept_root) == keep


def test_a_private_object_is_removed(play, project):
    source = f"""
number = c.shmget(0, 64, 0o600)
assert c.shmat(number, None, 0) != -1
print(number, file=open("{project.path}/out/n", "w"))
"""
    play(steps(calling(source), isolation="{write: ['${project}/out']}"))
    assert ctypes.CDLL(None).shmctl(int((project.path / "out/n").read_text()), 2, bytes(512)) == -1


def test_what_it_made_is_removed_after_a_sigkill(project, objects):
    project.write("a.yaml", steps(calling(objects.make_all()), "wait: 10 minutes"))
    with project.start("a.yaml") as process:
        wait_until(lambda: len(objects.state()) == 5, "the objects")
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: not objects.state() and not project.roots(), "the removal")


def test_a_name_that_it_gave_up_is_left_to_its_next_owner(project, objects):
    out = project.path / "out"
    lines = [shell(f"touch {objects.file}; rm {objects.file}; touch {out}/free", "run"), f"expect_file: {out}/taken"]
    project.write("a.yaml", steps(*lines, isolation=f"{{write: [{out}]}}", timeout="60s"))
    with project.start("a.yaml") as process:
        wait_until((out / "free").exists, "the name")
        objects.file.write_text("kept")
        (out / "taken").touch()
        process.communicate()
    assert (process.returncode, objects.file.read_text()) == (0, "kept")


@pytest.mark.parametrize("source", ["open('{file}', 'a').write('!')", "assert c.mq_open({queue}, os.O_RDWR) >= 0"])
def test_the_hints_line_declares_it(play, persons, source):
    scenario = steps(calling(source.format(**vars(persons))))
    hint = play(scenario, "unsafe").failure.hint
    play(scenario + hint[hint.index("isolation:") :])
    assert len(persons.state()) == 5


@pytest.mark.parametrize("below", ["", "/a"])
def test_a_declared_name_that_is_absent_becomes_what_the_program_makes(play, objects, below):
    made = Path(f"{objects.file}{below}")
    play(steps(shell(f"echo x > {made}", "run"), isolation=f"{{write: [{objects.file}]}}"))
    assert made.read_text() == "x\n"
    if below:
        made.unlink()
        objects.file.rmdir()
