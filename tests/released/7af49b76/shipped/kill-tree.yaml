# A named group in a regex becomes a variable for the steps after it.
name: Killing a terminal ends its whole process tree
steps:
  - spawn: mock spawn_child 60000
  - expect: {regex: 'GRANDCHILD_PID:(?P<grandchild>\d+)'}
  - check_pid: {pid: "${grandchild}", is: alive}
  - run: mock check_pid ${grandchild}
  - write: hello
  - expect: {bytes: hello}
  - verify_isolation
  - kill
  - check_pid: {pid: "${grandchild}", is: dead}
  - run: {command: "mock check_pid ${grandchild}", exit: 1}
