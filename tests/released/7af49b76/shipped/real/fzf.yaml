# With --height, fzf asks the terminal where the cursor is, and waits for the answer.
name: fzf narrows a list and prints the choice
requires: [fzf]
platforms: [linux, macos]
files:
  fruit.txt: "apple\nbanana\ncherry\n"
steps:
  - spawn: {shell: fzf --height 10 < fruit.txt > choice.txt}
  - expect_screen: 3/3
  - write: ban
  - expect_screen: 1/3
  - expect_screen: {text: apple, absent: true}
  - press: enter
  - expect_exit: 0
  - expect_file: {path: choice.txt, equals: "banana\n"}
