name: A button in dialog is clicked
requires: [dialog]
platforms: [linux, macos]
steps:
  - spawn: dialog --no-label Never --yesno Proceed? 8 40
  - expect_screen: Proceed?
  - scroll: {text: "Proceed?", direction: up}
  - click: Never
  - expect_exit: 1
