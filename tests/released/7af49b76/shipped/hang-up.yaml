# A well-behaved program ends its children when its window is closed.
name: Closing the terminal leaves no orphan
steps:
  - spawn: mock spawn_child
  - expect: {regex: 'GRANDCHILD_PID:(?P<child>\d+)'}
  - hang_up
  - check_pid: {pid: "${child}", is: dead}
  - expect_no_orphans
