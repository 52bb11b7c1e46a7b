# Written by "mockrun record". Edit it freely: "mockrun steps" explains each step.
vars:
  password: ${env.PASSWORD}  # or pass --var password=...
secrets: [password]
steps:
  - spawn: sh ${project}/greet.sh
  - expect: Name?
  - write_line: Ada
  - expect: 'Password:'
  - wait_for: {input: hidden}
  - write_line: ${password}
  - expect: {regex: ^1$}
  - expect: {regex: ^38$}
  - expect: {regex: ^39$}
  - expect: {regex: ^40$}
  - expect_exit: 0
