# Programs start in ${work}, with the files and the environment that the scenario gives them.
name: A program gets its folder and its environment
vars:
  version: 1.10  # text stays as typed: this is not 1.1
env:
  APP_VERSION: ${version}
files:
  notes/today.txt: "Buy milk\n"
steps:
  - run: mock envvar APP_VERSION version.txt
  - expect_file: {path: version.txt, equals: APP_VERSION=1.10}
  - run: {command: mock pwd where.txt, cwd: notes}
  - expect_file: {path: notes/where.txt, regex: 'work.notes$'}
  - write_file: {path: notes/today.txt, text: Buy bread}
  - expect_file: {path: notes/today.txt, text: milk, absent: true}
