# The mock echoes the requests for the mouse and the keyboard protocol, and so turns them on.
name: A drag, a double click and shift+enter reach the program
strict: true
emulate: modern
platforms: [linux, macos]  # an older Windows console rewrites escape sequences
steps:
  - spawn: mock echo
  - write: "\e[?1002;1006h\e[>1uone two one"
  - drag: {from: one, to: two}
  - expect: {bytes: "\e[<32;6;1M\e[<0;6;1m"}
  - click: {text: one, nth: 2, times: 2, with: [ctrl]}
  - expect: {bytes: "\e[<16;10;1M\e[<16;10;1m\e[<16;10;1M\e[<16;10;1m"}
  - press: shift+enter
  - expect: {bytes: "\e[13;2u"}
