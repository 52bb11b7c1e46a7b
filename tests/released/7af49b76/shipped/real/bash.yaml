name: Ctrl-C in bash ends the command, not the shell
requires: [bash]
platforms: [linux, macos]
steps:
  - spawn: {command: bash --norc, env: {PS1: "ready> "}}
  - expect: "ready> "
  - write_line: sleep 60
  # Without this, Ctrl-C would usually reach the shell before sleep has started.
  - wait_for: {foreground: sleep}
  - press: ctrl+c
  - expect: "ready> "
  - write_line: echo status=$?
  - expect: status=130
  - write_line: exit 3
  - expect_exit: 3
