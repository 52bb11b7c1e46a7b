# "git config --global" writes to the scratch home, never to yours.
name: git commits with a configuration of its own
strict: true
requires: [git]
files:
  notes.txt: "first line\n"
steps:
  - run: git config --global user.name Tester
  - run: git config --global user.email tester@example.com
  - run: git init -q
  - run: git add notes.txt
  - run: git commit -q -m "First commit"
  - spawn: git --no-pager log --format="%an wrote %s"
  - expect: Tester wrote First commit
  - expect_exit: 0
  - expect_file: {path: ~/.gitconfig, text: Tester}
  - verify_isolation
