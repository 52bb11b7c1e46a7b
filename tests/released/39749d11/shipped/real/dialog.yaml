name: A button in dialog is clicked
strict: true
requires: [dialog]
platforms: [linux, macos]
steps:
  - spawn: dialog --no-label Never --yesno Proceed? 8 40
  - scroll: {text: "Proceed?", direction: up}
  - click: Never
  - expect_exit: 1
