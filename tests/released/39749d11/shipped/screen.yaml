# The mock echoes escape sequences too, so this scenario can draw on its own screen.
name: The screen shows what a person would see
strict: true
size: 40x6
steps:
  - spawn: mock echo
  - write: "working\r\e[K\e[1;32mDone\e[0m in 12 ms\e]2;Finished\a"
  - expect_screen: {text: Done, row: 1, color: green, bold: true}
  - expect_screen: {text: working, absent: true}
  - expect_title: Finished
  # This compares the whole screen with __snapshots__/screen/done.txt.
  - snapshot: {name: done, mask: '\d+ ms'}
  - resize: 20x4
  - paste: "!"
  - expect_screen: ms!
