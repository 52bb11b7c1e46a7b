# OSC 52 is how a terminal program copies text. Your own clipboard is never touched.
name: A program copies text and exits
steps:
  - spawn: mock osc52
  - expect: {bytes: "\e]52;c;dGVzdA==\a"}  # the exact bytes
  - expect_clipboard: {equals: test}  # and what they mean
  - expect_exit: 0
---
name: A program copies text and stays until its window is closed
steps:
  - spawn: mock osc52_alive
  - expect_clipboard: test
  - check_pid: ${pid}
  - hang_up
  - check_pid: {pid: "${pid}", is: dead}
