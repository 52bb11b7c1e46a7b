name: The Python REPL reads a password without showing it
requires: [python3]
platforms: [linux, macos]
vars: {password: open-sesame}
secrets: [password]
env: {PYTHON_BASIC_REPL: 1}
steps:
  - spawn: python3 -q
  - expect: ">>> "
  - write_line: import getpass; print(len(getpass.getpass("Key" + "word? ")), "letters")
  - expect: Keyword?
  - wait_for: {input: hidden}
  - write_line: ${password}
  - expect: 11 letters
  - expect_screen: {text: "${password}", absent: true}
  - expect: ">>> "
  - press: ctrl+d
  - expect_exit: 0
