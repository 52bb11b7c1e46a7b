# The mock echoes what is typed, so it can be made to ask the terminal for things.
name: Focus and mouse moves reach a program that asks for them
platforms: [linux, macos]  # a Windows console handles these itself
steps:
  - spawn: mock echo
  - write: "\e[?1003;1004;1006hone two"
  - focus: out
  - expect: {bytes: "\e[O"}
  - hover: two
  - expect: {bytes: "\e[<35;6;1M"}
---
name: A modern terminal wraps its lines again
platforms: [linux, macos]
emulate: modern
theme: light
size: 20x5
steps:
  - spawn: mock echo
  - write: abcdefghijklmnopqrstuvwxyz
  - expect_screen: {text: uvwxyz, row: 2}
  - resize: 40x5
  - expect_screen: {text: abcdefghijklmnopqrstuvwxyz, row: 1}
