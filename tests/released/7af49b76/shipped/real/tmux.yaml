# tmux as a session daemon around the mock. Its socket lies in the scratch root, so your own tmux is safe.
name: Two tmux clients see one program, which survives a detach and dies with the server
requires: [tmux]
platforms: [linux, macos]
steps:
  - run: tmux new-session -d -s shared ${mock} spawn_child
  - spawn: {command: tmux attach -t shared, terminal: one}
  - expect_screen: {regex: 'GRANDCHILD_PID:(?P<grandchild>\d+)'}
  - spawn: {command: tmux attach -t shared, terminal: two}
  - expect_screen: GRANDCHILD_PID
  - write: {text: seen-by-both, terminal: one}
  - expect_screen: {text: seen-by-both, terminal: one}
  - expect_screen: {text: seen-by-both, terminal: two}
  - press: {keys: [ctrl+b, d], terminal: one}
  - expect_exit: {code: 0, terminal: one}
  - check_pid: {pid: "${grandchild}", is: alive}
  - write: {text: +still-here, terminal: two}
  - expect_screen: seen-by-both+still-here
  - run: tmux kill-server
  - check_pid: {pid: "${grandchild}", is: dead}
  - expect_no_orphans
---
name: tmux relays the clipboard and the mouse
requires: [tmux]
platforms: [linux, macos]
files:
  ~/.tmux.conf: |
    set -g set-clipboard on
    set -g mouse on
steps:
  # The shell waits for Enter, because tmux relays only to a client that is attached by then.
  - spawn: [tmux, new-session, 'echo Ready; read go; mock osc52; printf "\033[?1000;1006hTarget\n"; mock capture > got.txt']
  - expect_screen: Ready
  - press: enter
  - expect_clipboard: {equals: test}
  - expect_screen: Target
  - click: {row: 5, column: 10}
  - expect_file: {path: got.txt, bytes: "\e[<0;10;5M"}
