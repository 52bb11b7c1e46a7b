# The simplest scenario: start a program, type something, and expect an answer.
name: The mock echoes what is typed
steps:
  - spawn: mock echo
  - write: hello
  - expect: hello
  # A match is consumed, so the second "hello" has to be a new one.
  - write_line: hello again
  - expect: hello again
  - expect_not: hello
