# Steps act on the terminal spawned last, unless they name another.
name: Two terminals do not disturb each other
strict: true
steps:
  - spawn: {command: mock echo, terminal: left}
  - spawn: {command: mock echo, terminal: right}
  - write: {text: for the left, terminal: left}
  - expect: {text: for the left, terminal: left}
  - expect_not: for the left
  - kill: left
  - write: still here
  - expect: still here
