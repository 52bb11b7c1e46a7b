name: Ctrl-C in bash ends the command, not the shell
strict: true
requires: [bash]
platforms: [linux, macos]
steps:
  - spawn: bash --norc
  - write_line: echo nap-$((1 + 1)); sleep 60
  - expect: nap-2
  - press: ctrl+c
  - write_line: echo status=$?
  - expect: status=130
  - write_line: exit 3
  - expect_exit: 3
