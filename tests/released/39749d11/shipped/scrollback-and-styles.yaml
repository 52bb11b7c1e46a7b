# The mock echoes escape sequences too, so this scenario can draw on its own screen.
name: Checks see what scrolled off, how text looks, and the bell
strict: true
platforms: [linux, macos]  # a Windows console redraws, and an older one drops links
size: 30x3
steps:
  - spawn: mock echo
  - write: "Menu\r\n\e[7mOpen\e[m\r\n\e[2;9mSave\e[m\r\n\e]8;;https://example.org\aHelp\e]8;;\a\e[?25l\a"
  - expect_bell
  - expect_screen: {text: Help, link: "https://example.org", cursor: {visible: false}}
  - expect_screen: {text: Save, rows: 1-2, dim: true, strikethrough: true}
  - expect_screen: {text: Menu, absent: true}
  - expect_screen: {text: Menu, scrollback: true}
  - snapshot: {name: menu, scrollback: true, styles: true}
