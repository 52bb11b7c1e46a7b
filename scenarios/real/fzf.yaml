# With --height, fzf asks the terminal where the cursor is, and waits for the answer.
name: fzf narrows a list and prints the choice
requires: [fzf]
platforms: [linux, macos]
files:
  fruit.txt: "apple\nbanana\ncherry\n"
steps:
  - spawn: {shell: fzf --height 10 < fruit.txt > choice.txt}
  - write: ban
  - expect_screen: 1/3
  - expect_screen: {text: apple, absent: true}
  - press: enter
  - expect_exit: 0
  - expect_file: {path: choice.txt, equals: "banana\n"}
---
name: fzf takes a query as soon as it listens
requires: [fzf]
platforms: [linux]
steps:
  - spawn: {shell: 'echo "got $(printf "apple\nbanana\ncherry\n" | fzf)"'}
  - write: ch
  - expect_screen: 1/3  # fzf filters in the background, and takes Enter meanwhile
  - press: enter
  - expect: got cherry
