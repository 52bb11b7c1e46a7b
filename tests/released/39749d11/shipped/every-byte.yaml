# The mock's terminal is raw: Ctrl-C, Ctrl-D and bytes that are not text all pass.
name: Every byte value survives the round trip
strict: true
platforms: [linux, macos]  # a Windows console carries text, not bytes
steps:
  - spawn: mock echo
  - write: {hex: 00 03 04 0d 0a 1b 7f ff}
  - expect: {hex: 00 03 04 0d 0a 1b 7f ff}
