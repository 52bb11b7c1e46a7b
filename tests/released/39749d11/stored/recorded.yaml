# Written by "mockrun record". Edit it freely: "mockrun steps" explains each step.
strict: true
vars:
  password: ${env.PASSWORD}  # or pass --var password=...
secrets: [password]
steps:
  - spawn: sh ${project}/greet.sh
  - expect: Name?
  - write_line: Ada
  - expect: 'Password:'
  - write_line: ${password}
  - expect_screen: {all: ['Hello, Ada'], scrollback: true}
  - snapshot: {name: hello ada, scrollback: true}
  - expect_exit: 0
  - expect_changes: {created: [name.txt, numbers.bin]}
  - expect_file: {path: name.txt, equals: "Ada\n"}
  - expect_file: {path: numbers.bin, same_as: '${here}/__snapshots__/recorded/numbers.bin'}
