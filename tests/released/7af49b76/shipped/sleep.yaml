# No step sleeps here: expect_exit returns the moment that the program ends.
name: A sleeping program ends by itself
steps:
  - spawn: mock sleep 100
  - expect_exit: 0
---
name: A sleeping program is alive until it is killed
steps:
  - spawn: mock sleep 60000
  - check_pid: ${pid}
  - kill
  - expect_exit: {signal: KILL}
