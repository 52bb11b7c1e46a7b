# For soak.py: the races that terminals are known for. A tag names the status or the doubt that a scenario must get.
name: The echo is not output
tags: [failed]
steps:
  - spawn: sleep 60
  - write_line: hello
  - expect: {text: hello, timeout: 100ms}
---
name: A match is consumed
tags: [failed]
steps:
  - spawn: echo once
  - expect: once
  - expect: once
---
name: A late error is seen
tags: [failed]
steps:
  - spawn: {shell: sleep 0.05; echo ERROR; sleep 60}
  - expect_not: {text: ERROR, for: 10s}
---
name: An orphan is named
tags: [failed]
steps:
  - run: {shell: 'setsid sleep 60 &'}
  - expect_no_orphans: 100ms
---
name: A swallowed write
tags: [unsafe]
steps:
  - run: {shell: 'touch "${env.HOME}/new" 2>/dev/null; true'}
---
name: A swallowed read just before the end
tags: [unsafe]
steps:
  - spawn: {shell: 'cat "${env.HOME}/diary"; echo done'}
  - expect: done
---
name: A fast exit loses no output
steps:
  - spawn: [printf, 'ba\033[1mna\033[0mna\n007\n']
  - expect_exit
  - expect: "banana\n007\n"
---
name: A line is echoed by the kernel and repeated by the program
steps:
  - spawn: cat
  - write_line: one
  - write_line: two
  - press: ctrl+d
  - expect: {equals: "one\ntwo\n"}
  - expect_exit
---
name: A prompt is answered before it is shown
steps:
  - spawn: {shell: 'printf "name? "; read n; echo "hello $n"; exit 3'}
  - write_line: Alice
  - expect: name? hello Alice
  - expect_exit: 3
---
name: Kill reaches a daemon, and only its own terminal's
steps:
  - spawn: {command: sleep 60, terminal: other}
  - spawn: {shell: '(env -i setsid sh -c ''trap "" HUP TERM; echo daemon=$$.; exec sleep 60'' &); sleep 60'}
  - expect: {regex: 'daemon=(?P<daemon>\d+)\.'}
  - kill
  - check_pid: {pid: "${daemon}", is: dead}
  - check_pid: {pid: "${pid}", terminal: other}
---
name: A signal from another program of the scenario
steps:
  - spawn: sleep 60
  - run: {shell: 'kill ${pid}'}
  - expect_exit: {signal: TERM}
  - verify_isolation
---
name: A resize reaches the program
steps:
  - spawn: {shell: 'trap "stty size" WINCH; echo ready; while :; do sleep 0.02; done'}
  - expect: ready
  - resize: 100x30
  - expect: 30 100
---
name: A crash just after the last step
tags: [failed]
steps:
  - spawn: {shell: 'echo Welcome; sleep 0.03; kill -SEGV $$'}
  - expect: Welcome
---
name: An exit status that no step looks at
tags: [exit]
strict: false
steps:
  - spawn: {shell: 'echo Welcome; sleep 0.02; exit 3'}
  - expect: Welcome
---
name: An end by Ctrl-C
steps:
  - spawn: {shell: 'echo up; read x'}
  - press: ctrl+c
  - expect_exit: {signal: INT}
---
name: A forbidden word just after the last step
tags: [failed]
never: [Panic]
steps:
  - spawn: {shell: 'echo Done; sleep 0.03; echo Panic; read x'}
  - expect: Done
---
name: A forbidden word that is only typed
never: [Panic]
steps:
  - spawn: bash --norc
  - write_line: ": Panic; echo $((6 * 7))"
  - expect: "42\n"
---
name: Only bash's drawing matches
tags: [failed]
steps:
  - spawn: bash --norc
  - write_line: false && echo FINISHED
  - expect: {text: FINISHED, timeout: 300ms}
---
name: Bash answers after its drawing
steps:
  - spawn: bash --norc
  - write_line: sleep 0.02; echo FINISHED
  - expect: FINISHED
---
name: Only the old menu matches
tags: [failed]
steps:
  - spawn: {shell: 'echo plum; read x; echo pear; read x'}
  - expect_screen: plum
  - press: enter
  - expect: {text: plum, timeout: 300ms}
---
name: The new menu matches too
steps:
  - spawn: {shell: 'echo plum; read x; sleep 0.02; echo plum; read x'}
  - expect_screen: plum
  - press: enter
  - expect: plum
---
name: An error that a step went past
tags: [unwatched]
strict: false
steps:
  - spawn: {shell: 'echo Error; echo Done'}
  - expect: Done
  - expect_not: Error
---
name: An error that belongs to the next input
steps:
  - spawn: {shell: 'echo Done; read x; echo Error; read x'}
  - expect: Done
  - expect_not: Error
  - press: enter
---
name: The screen from before the key
tags: [failed]
steps:
  - spawn: {shell: 'echo OK; read x; printf "\033[2J\033[HFAULT"; read x'}
  - expect_screen: OK
  - press: enter
  - expect_screen: {text: OK, timeout: 300ms}
---
name: A key that changes nothing
steps:
  - spawn: {shell: 'stty -echo; echo OK; read x; read x'}
  - expect_screen: OK
  - press: enter
  - expect_screen: OK
---
name: A frame that is only passing
tags: [failed]
steps:
  - spawn: {shell: 'echo Menu; sleep 0.03; echo Panic; read x'}
  - expect_screen: {text: Panic, absent: true, timeout: 500ms}
---
name: A file that is still being written
tags: [failed]
steps:
  - spawn: {shell: 'echo ok > f; sleep 0.03; echo CORRUPT >> f; read x'}
  - expect_file: {path: f, equals: "ok\n", timeout: 500ms}
---
name: Keys for a program that discards early input
files:
  keys.py: |
    import os, time, tty
    reads = []
    while reads[-1:] != [b"\r"]:
        time.sleep(0.01)
        tty.setraw(0)
        reads.append(os.read(0, 100))
    print(*(each.decode().strip() for each in reads), sep="|")
steps:
  - spawn: python3 -S keys.py
  - press: [a, b]
  - write_line: cd
  - expect: a|b|cd|
---
name: A signal straight after the start finds its handler
steps:
  - spawn: [python3, -S, -c, "import signal; signal.signal(signal.SIGUSR1, lambda *_: print('got')); input()"]
  - signal: USR1
  - expect: got
---
name: A kill does not hide a crash on the last input
tags: [failed]
steps:
  - spawn: [python3, -S, -c, "input(); import os; os.abort()"]
  - press: enter
  - kill
---
name: A run sees the work that input began
steps:
  - spawn: {shell: 'read x; touch saved; read x'}
  - press: enter
  - run: test -e saved
---
name: A program that Ctrl-C ends is not alive
tags: [failed]
steps:
  - spawn: {shell: 'trap "sleep 0.03; exit" INT; read x'}
  - press: ctrl+c
  - check_pid: ${pid}
---
name: Background jobs lose no glob
steps:
  - run: {shell: 'for i in $(seq 30); do /bin/true & set -- /etc/host*; test -e "$1" || exit 1; done; wait'}
---
name: A crash under a shell, just after the last step
tags: [failed]
steps:
  - spawn: bash --norc
  - write_line: sh -c 'echo Sav""ed; kill -ABRT $$'
  - expect: Saved
---
name: A pipeline whose writer fails before its reader has started
tags: [failed]
steps:
  - run: {shell: 'false | true'}
---
name: Pipelines whose readers leave early
steps:
  - run: {shell: 'yes | head -n 1; echo a | true; seq 100000 | cat | grep -q 7; x=$(false); { false || true; } | cat'}
---
name: Only a named command may go round a stub
tags: [failed]
stubs: {date: {stdout: never}}
steps:
  - run: {shell: 'PATH=/usr/bin:/bin; (date &); sleep 0.01 | date; true'}
---
name: Job control under the tracer
steps:
  - spawn: bash --norc
  - write_line: cat
  - wait_for: {foreground: cat}
  - press: ctrl+z
  - expect: Stopped
  - write_line: fg
  - wait_for: {foreground: cat}
  - write_line: still here
  - expect: still here
---
name: Signals to processes that are just ending
steps:
  - run: {shell: 'for i in $(seq 20); do (sleep 0 & echo $! > pid); true & kill $! $(cat pid) 2>/dev/null; done; true'}
---
name: A wrong check on an idle shell fails, though an answer came just before
tags: [failed]
steps:
  - spawn: bash --norc
  - write_line: echo $((6 * 7))
  - expect: "41"
---
name: Two idle programs wake each other, again and again
steps:
  - run: mkfifo there back
  - spawn: {shell: 'while read n; do echo $((n + 1)); done <there >back'}
  - spawn: {shell: 'n=0; while [ $n != 2000 ]; do echo $n; read n; done >there <back; echo counted; cat'}
  - expect: counted
---
name: A long pipeline passes a line on, while each of its parts seems idle
steps:
  - spawn: {shell: 'cat | cat | cat | cat | cat | cat | while read n; do seq 50000 | sort | tail -n 1; done'}
  - write_line: go
  - expect: "9999"
