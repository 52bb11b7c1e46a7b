name: vim edits and saves a file
requires: [vim]
platforms: [linux, macos]
steps:
  - spawn: vim -u NONE -N note.txt
  - expect_screen: '"note.txt"'
  - write: ihello 世界
  - expect_screen: {text: hello 世界, row: 1}
  - press: escape
  - expect_screen: {cursor: {row: 1, column: 9}}
  - write_line: ":wq"
  - expect_exit: 0
  - expect_file: {path: note.txt, equals: "hello 世界\n"}
