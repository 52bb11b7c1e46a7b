# For soak.py: the races that terminals are known for. A tag names the status that a scenario must get.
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
