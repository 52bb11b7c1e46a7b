# One override, FLEET_ROOT, moves all of a program's state. The home moves with it.
name: Every state folder lies in the scratch root
strict: true
steps:
  - run: mock envvar FLEET_ROOT root.txt
  - expect_file: {path: root.txt, equals: "FLEET_ROOT=${root}"}
  # Ask the program where it would keep things, and demand that it left the home alone.
  - verify_isolation: {paths_from: mock paths, home: empty}
---
name: Nothing of the caller's session is inherited
strict: true
steps:
  - run: mock envvar SSH_AUTH_SOCK agent.txt
  - expect_file: {path: agent.txt, equals: SSH_AUTH_SOCK=}
