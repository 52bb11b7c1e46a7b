# A signal goes to the terminal's program alone, or to one process of this scenario.
name: A program is ended by a signal
platforms: [linux, macos]  # Windows has no signals
steps:
  - spawn: mock sleep 60000
  - signal: TERM
  - expect_exit: {signal: TERM}
