"""One workload in one other tool:  peers.py PEER WORKLOAD

Each plays one terminal at a time, without isolation, and imports only its own library.
"""

import os
import sys

from workloads import WORKLOADS


def bare_loop(script, turns):
    """What the kernel and the program cost by themselves."""
    child, terminal = os.forkpty()
    if child == 0:
        os.execl("/bin/sh", "sh", "-c", script)
    for line, text in turns:
        if line:
            os.write(terminal, f"{line}\r".encode())
        awaited, recent = text.encode(), b""
        while awaited not in recent:
            recent = recent[-len(awaited) :] + os.read(terminal, 1 << 16)
    os.close(terminal)
    os.waitpid(child, 0)


def with_pexpect(script, turns):
    """Tuned: its sleeps are turned off, and it reads in large blocks."""
    import pexpect

    session = pexpect.spawn("/bin/sh", ["-c", script], timeout=120)
    session.maxread = 1 << 16
    session.delaybeforesend = session.delayafterread = None
    session.ptyproc.delayafterclose = session.ptyproc.delayafterterminate = 0.001
    for line, text in turns:
        if line:
            session.sendline(line)
        session.expect_exact(text)
    session.close()


def with_tcl_expect(script, turns):
    """A process for each conversation, as a folder of .exp files is run."""
    import subprocess

    program = f"log_user 0; set timeout 120; spawn /bin/sh -c {{{script}}}\n"
    for line, text in turns:
        program += f'send "{line}\\r"\n' * bool(line) + f"expect {{\n-ex {{{text}}} {{}}\ndefault {{exit 1}}\n}}\n"
    subprocess.run(["expect", "-f", "-"], input=f"{program}close; wait\n".encode(), check=True)


def with_tui_test(conversations):
    import asyncio

    from tui_test import TuiTest

    async def play_all():
        for script, turns in conversations:
            async with TuiTest.ephemeral() as session:
                await session.run("/bin/sh", "-c", script, cols=80, rows=24)
                for line, text in turns:
                    if line:
                        await session.submit(line)
                    await session.get_by_text(text.strip()).expect(timeout=120_000)

    asyncio.run(play_all())


def one_by_one(play):
    return lambda conversations: [play(script, turns) for script, turns in conversations]


PEERS = {
    "bare PTY loop": one_by_one(bare_loop),
    "tuned pexpect": one_by_one(with_pexpect),
    "Tcl expect": one_by_one(with_tcl_expect),
    "tui-test": with_tui_test,
}

if __name__ == "__main__":
    PEERS[sys.argv[1]](WORKLOADS[sys.argv[2]]())
