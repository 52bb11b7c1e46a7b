# "mock capture" shows each chunk of input that it gets, until it has seen "ping".
name: Mouse bytes and keys reach the program unchanged
platforms: [linux, macos]  # an older Windows console rewrites escape sequences
steps:
  - spawn: mock capture
  - write: "\e[<0;10;5M"
  - expect: {bytes: "MOUSE_OK:\e[<0;10;5M"}
  - press: up
  - expect: {bytes: "MOUSE_OK:\e[A"}
---
name: A word is recognised across two chunks
steps:
  - spawn: mock capture
  - write: pi
  - expect: "MOUSE_OK:pi"
  - write: ng
  - expect_exit: 0
