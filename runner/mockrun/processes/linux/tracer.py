"""The full watch on Linux: the keeper traces every process of its program. See ptrace(2).

1. The filter stops a thread at each watched call, and the watcher judges it. No signal can
   interrupt such a stop, so no call is lost.
2. Signals and job control are passed on as they came.
3. A crash is told before the process's parent can learn of it.
4. A process can have only one tracer. So one that tries to trace is refused, and that is told.
5. Go and busybox send a query to a name server with write(), which no filter can pick out. So after
   a connect that the watcher only pretends, the thread's next calls are stepped through.
"""

import errno
import os
import signal
import sys
from collections.abc import Callable

from mockrun.isolation.linux import calls, ptrace
from mockrun.isolation.linux.calling_thread import CallingThread, status_of
from mockrun.isolation.linux.seccomp import CallRequest
from mockrun.isolation.linux.stand_ins import StandIn
from mockrun.isolation.linux.watcher import Answer, Watcher
from mockrun.model.scenario import CRASHES
from mockrun.processes.linux.pipeline_watch import PipelineWatch
from mockrun.processes.linux.stub_watch import StubWatch
from mockrun.processes.linux.timer_watch import TIMER_CALLS, TimerWatch
from mockrun.processes.messages import Crashed, Finding, Launch, TriedToTrace

assert sys.platform == "linux"

_CRASHES = {signal.Signals[f"SIG{name}"] for name in CRASHES}
_JOB_CONTROL = {signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
# The filter stops a clone only if it asks not to be traced, as LeakSanitizer's does.
_TRACING_CALLS = {calls.PTRACE.own_number(), calls.CLONE.own_number()}
_SECCOMP_STOP = ptrace.EVENT_SECCOMP << 8 | signal.SIGTRAP
_MOST_OF_A_FINDING = 20
_MOST_STEPS_TO_A_QUERY = 80


class Tracer:
    def __init__(
        self, program: int, launch: Launch, watcher: Watcher, tell: Callable[[object], None]
    ) -> None:
        ptrace.seize(program)
        self.is_killing = False  # the keeper is, so how processes end says nothing
        self._program = program
        self._watcher = watcher
        self._send = tell
        self._told: dict[object, set[Finding]] = {}
        self._last_fault = (0, 0)  # a signal, and the instruction that raised it
        self._pipelines = PipelineWatch(launch, self._tell)
        self._stubs = StubWatch(launch, self._tell) if launch.stubs else None
        self._timers = TimerWatch(tell)
        self._threads = {program}
        self._early: set[int] = set()  # they stopped before their parent told of their birth
        self._replaced: dict[int, tuple[int, int]] = {}  # an argument's position, and its value
        self._stepped: dict[int, tuple[int, int]] = {}  # its socket, and the steps that are left

    def serve_until_started(self) -> None:
        """The program's end is left for the keeper to reap."""
        looking = os.WEXITED | os.WSTOPPED | os.WNOWAIT
        try:
            while (news := os.waitid(os.P_PID, self._program, looking)) is not None:
                if news.si_code != os.CLD_TRAPPED:
                    return
                status = os.waitpid(self._program, 0)[1]
                self.serve(self._program, status)
                if status >> 16 in (ptrace.EVENT_EXEC, ptrace.EVENT_EXIT):
                    return
        except ChildProcessError:
            pass  # it could not start, and posix_spawn has reaped it

    def serve(self, thread: int, status: int) -> None:
        """Let a stopped thread go on. `status` is from waitpid."""
        try:
            if status >> 8 == _SECCOMP_STOP:
                self._answer(ptrace.request_of(thread))
            elif status >> 16:
                self._serve_event(thread, status >> 16, os.WSTOPSIG(status))
            elif os.WSTOPSIG(status) == ptrace.AT_A_CALL:
                self._serve_step(thread)
            else:
                self._serve_signal(thread, os.WSTOPSIG(status))
        except ProcessLookupError:
            pass  # it was killed meanwhile

    def forget(self, thread: int) -> None:
        """It has ended, and its number may be used again."""
        self._threads.discard(thread)
        self._timers.forget(thread)
        self._replaced.pop(thread, None)
        self._stepped.pop(thread, None)

    def _resume(self, thread: int, signal_number: int = 0) -> None:
        if thread in self._stepped:
            ptrace.step(thread, signal_number)
        else:
            ptrace.resume(thread, signal_number)

    def _answer(self, request: CallRequest) -> None:
        thread = request.thread
        answer: Answer
        if request.number in _TRACING_CALLS and request.arch == calls.ARCH:
            self._tell(TriedToTrace(*CallingThread(thread).name_and_pid()))
            answer = -errno.EPERM
        elif request.number in TIMER_CALLS and request.arch == calls.ARCH:
            self._timers.note_call(request)
            answer = None
        elif self._stubs and self._stubs.refuses(request):
            answer = -errno.EACCES
        else:
            answer = self._watcher.judge(request)
        if answer is None:
            self._resume(thread)
        elif isinstance(answer, StandIn):
            self._open_instead(request, answer.path)
        else:
            if answer == 0 and request.number == calls.CONNECT.own_number():
                self._stepped[thread] = (request.arguments[0], _MOST_STEPS_TO_A_QUERY)
            ptrace.skip_call(thread, answer)
            self._resume(thread)

    def _open_instead(self, request: CallRequest, path: str) -> None:
        thread = request.thread
        position = calls.BY_NUMBER[request.number].paths[0].path or 0
        try:
            address = ptrace.put_below_stack(thread, os.fsencode(path))
        except OSError:  # its stack is full
            ptrace.skip_call(thread, -errno.ENOMEM)
            ptrace.resume(thread)
            return
        ptrace.set_argument(thread, position, address)
        self._replaced[thread] = (position, request.arguments[position])
        ptrace.step(thread)

    def _serve_signal(self, thread: int, number: int) -> None:
        if number == signal.SIGPIPE:
            self._pipelines.note_lost_reader(thread)
        if number in _CRASHES and (address := _faulting_address(thread)):
            self._last_fault = (number, address)
        ptrace.restart_endless_wait(thread)
        self._resume(thread, number)

    def _serve_step(self, thread: int) -> None:
        if thread in self._replaced:
            # Compiled code counts on a call to leave its arguments as they were.
            ptrace.set_argument(thread, *self._replaced.pop(thread))
        elif thread in self._stepped:
            descriptor, left = self._stepped.pop(thread)
            if left and not self._note_query(thread, descriptor):
                self._stepped[thread] = (descriptor, left - 1)
        self._resume(thread)

    def _note_query(self, thread: int, descriptor: int) -> bool:
        """The watcher only learns the name. The socket is not connected, so the write fails."""
        if not ptrace.is_beginning_a_call(thread):
            return False
        _, number, arch, arguments = ptrace.request_of(thread)
        if number != calls.WRITE.own_number() or arguments[0] != descriptor:
            return False
        sending = (*arguments[:3], 0, 0, 0)
        self._watcher.judge(CallRequest(thread, calls.SENDTO.own_number(), arch, sending))
        return True

    def _serve_event(self, thread: int, event: int, number: int) -> None:
        if thread not in self._threads:
            self._meet_early(thread)
        if event == ptrace.EVENT_STOP and number in _JOB_CONTROL:
            ptrace.leave_stopped(thread)
            return
        if event in ptrace.BIRTHS:
            child = ptrace.event_message(thread)
            if child not in self._early:
                self._note_birth(thread, child)
            self._early.discard(child)
        elif event == ptrace.EVENT_EXEC:
            former = ptrace.event_message(thread)  # any thread that execs becomes the first
            if former != thread:
                self.forget(former)
            self._pipelines.note_exec(thread)
        elif event == ptrace.EVENT_EXIT:
            self._note_end(thread, ptrace.event_message(thread))
        self._resume(thread)

    def _meet_early(self, thread: int) -> None:
        self._early.add(thread)
        try:
            status = status_of(thread)
        except OSError:
            return
        self._note_birth(status.parent if status.pid == thread else status.pid, thread)

    def _note_birth(self, parent: int, child: int) -> None:
        self._threads.add(child)
        self._pipelines.note_birth(parent, child)
        if self._stubs:
            self._stubs.note_birth(parent, child)

    def _note_end(self, thread: int, status: int) -> None:
        if os.WIFSIGNALED(status) and os.WTERMSIG(status) in _CRASHES:
            number, address = self._last_fault
            site = _crash_site(thread, address) if number == os.WTERMSIG(status) else ""
            self._tell(Crashed(*CallingThread(thread).name_and_pid(), os.WTERMSIG(status), site))
        if not self.is_killing:
            self._pipelines.note_end(thread, status)

    def _tell(self, finding: Finding) -> None:
        # Crashes are counted by signal, so that many of an allowed one hide no other.
        kind = finding.signal if isinstance(finding, Crashed) else type(finding)
        told = self._told.setdefault(kind, set())
        if finding not in told and len(told) < _MOST_OF_A_FINDING:
            told.add(finding)
            self._send(finding)


def _faulting_address(thread: int) -> int | None:
    """Of a thread stopped for a signal. None inside a call, as in abort(): proc_pid_syscall(5)."""
    try:
        with open(f"/proc/{thread}/syscall", "rb") as file:
            words = file.read().split()
    except OSError:
        return None
    return int(words[-1], 16) if words[:1] == [b"-1"] else None


def _crash_site(thread: int, address: int) -> str:
    """As in "app+0x11a9". Empty in a library, since many different mistakes end in strlen()."""
    try:
        program = os.readlink(f"/proc/{thread}/exe")
        with open(f"/proc/{thread}/maps", errors="surrogateescape") as maps:
            rows = [line.rstrip("\n").split(None, 5) for line in maps]
    except OSError:
        return ""
    for span, _, offset, _, _, *path in rows:
        start, end = (int(each, 16) for each in span.split("-"))
        if start <= address < end and path == [program]:
            return f"{os.path.basename(program)}+{address - start + int(offset, 16):#x}"
    return ""
