name: A dialogue over pipes, and an input that stays open
platforms: [linux, macos]
steps:
  - spawn: {shell: 'while read name; do echo "Hello $name"; done; echo Bye', pipes: true}
  - write_line: Ada
  - expect: Hello Ada
  - close_input
  - expect: Bye
  - expect_exit: 0
  - name: It does not wait for its input
    run: {command: mock exit 0, stdin: {open: true}}
