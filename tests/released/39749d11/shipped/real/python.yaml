name: The Python REPL reads a password without showing it
strict: true
requires: [python3]
platforms: [linux, macos]
vars: {password: open-sesame}
secrets: [password]
never: ["${password}"]
env: {PYTHON_BASIC_REPL: 1}
steps:
  - spawn: python3 -q
  - write_line: import getpass; print(len(getpass.getpass("Keyword? ")), "letters")
  - expect: Keyword?
  - write_line: ${password}
  - expect: 11 letters
  - press: ctrl+d
  - expect_exit: 0
