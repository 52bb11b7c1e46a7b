# less switches the arrow keys to another encoding. "press" follows it.
name: less scrolls and searches
strict: true
requires: [less]
platforms: [linux, macos]
steps:
  - run: {shell: seq 101 400 > numbers.txt}
  - spawn: less numbers.txt
  - press: [down, down]
  - expect_screen: {text: 103, row: 1}
  - write_line: /250
  - expect_screen: {text: 250, row: 1, reverse: true}
  - press: q
  - expect_exit: 0
